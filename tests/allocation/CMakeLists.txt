hiroba_test(allocation SOURCES allocation_test.cpp LINK hiroba_rig)
