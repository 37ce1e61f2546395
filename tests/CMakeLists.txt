find_package(doctest REQUIRED)

hiroba_library(test_main SOURCES support/main.cpp PUBLIC doctest::doctest)
target_compile_options(hiroba_test_main PRIVATE -O0)
target_compile_definitions(hiroba_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

add_subdirectory(actor)
add_subdirectory(npc)
add_subdirectory(base)
add_subdirectory(protocol)
add_subdirectory(room)
add_subdirectory(sim)
add_subdirectory(client)
add_subdirectory(loadtest)
