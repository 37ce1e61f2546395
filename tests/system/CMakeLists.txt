hiroba_program(hiroba-flood SOURCES flood.cpp)
# It has to keep its rate in any build.
target_compile_options(hiroba-flood PRIVATE -O2)
