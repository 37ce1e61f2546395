hiroba_library(base SOURCES address.cpp counters.cpp settings.cpp PUBLIC hiroba_protocol)
