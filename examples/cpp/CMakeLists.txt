# A project of its own, built against the installed library. See docs/cpp-client.md.
cmake_minimum_required(VERSION 3.25)
project(hello LANGUAGES CXX)

find_package(hiroba 1 REQUIRED)

add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE hiroba::client)
