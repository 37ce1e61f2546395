hiroba_test(actor SOURCES scheduler_test.cpp LINK hiroba_actor)
