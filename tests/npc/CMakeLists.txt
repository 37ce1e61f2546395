hiroba_test(npc
  SOURCES actors_test.cpp sandbox_test.cpp
  LINK hiroba_npc PkgConfig::lua)
