add_subdirectory(bots)

if(HIROBA_TESTS)
  add_subdirectory(npc)
endif()
