find_package(Boost 1.74 REQUIRED CONFIG)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

# All of Beast, which is slow to compile, is behind client.hpp and server.hpp.
hiroba_library(http_transport
  SOURCES client.cpp connection.cpp server.cpp
  PRIVATE Boost::headers Threads::Threads)

file(GLOB console CONFIGURE_DEPENDS console/*.html console/*.css console/*.js console/*.svg)
add_custom_command(
  OUTPUT console_files.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${console}" -DOUTPUT=console_files.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${console} embed.cmake
  VERBATIM)
# On its own, so that a change to the page rebuilds in a second.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/console_files.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

hiroba_library(http
  SOURCES console.cpp console_files.cpp health.cpp metrics.cpp service.cpp target.cpp
          admin/api.cpp admin/exchange.cpp admin/inspect.cpp admin/json.cpp admin/members.cpp
          admin/presence.cpp admin/relay.cpp admin/rooms.cpp admin/sanctions.cpp admin/steer.cpp
  PUBLIC hiroba_base hiroba_http_transport
  PRIVATE hiroba_net nlohmann_json::nlohmann_json PkgConfig::prometheus)
# One batch, so that the JSON library is compiled once.
set_target_properties(hiroba_http PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
