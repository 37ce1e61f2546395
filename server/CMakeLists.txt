find_package(fmt REQUIRED)

add_subdirectory(actor)
