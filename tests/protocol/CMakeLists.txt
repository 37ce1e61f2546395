hiroba_test(protocol SOURCES codec_test.cpp link_test.cpp LINK hiroba_protocol)
