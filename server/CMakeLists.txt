find_package(fmt REQUIRED)

add_subdirectory(actor)
add_subdirectory(base)
add_subdirectory(desk)
add_subdirectory(room)
add_subdirectory(session)
add_subdirectory(npc)
add_subdirectory(http)
