hiroba_library(base SOURCES address.cpp counters.cpp screen.cpp settings.cpp PUBLIC hiroba_protocol)
