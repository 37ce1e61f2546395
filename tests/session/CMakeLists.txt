hiroba_test(session SOURCES sharing_test.cpp tick_test.cpp LINK hiroba_sim)
