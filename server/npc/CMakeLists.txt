# The C++ build of Lua: its errors unwind the stack, where the C build's would skip destructors.
pkg_check_modules(lua REQUIRED IMPORTED_TARGET GLOBAL lua5.4-c++)

hiroba_library(npc
  SOURCES binding.cpp library.cpp pattern_cost.cpp sandbox.cpp source.cpp budget.cpp body.cpp
          visitors.cpp
          runtime.cpp lua_action.cpp events.cpp machine.cpp stage.cpp catalog.cpp engine.cpp
          rehearsal.cpp
          actor_api.cpp entity_api.cpp event_api.cpp npc_api.cpp room_api.cpp script_api.cpp
          state_table_api.cpp
  PUBLIC hiroba_room
  PRIVATE PkgConfig::lua fmt::fmt)
