hiroba_library(actor SOURCES action.cpp scheduler.cpp state_table.cpp waiting.cpp)
