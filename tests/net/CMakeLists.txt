hiroba_test(net SOURCES batch_test.cpp relay_test.cpp LINK hiroba_net)
