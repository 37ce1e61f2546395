hiroba_test(base SOURCES base_test.cpp LINK hiroba_base)
