find_package(Boost REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)

execute_process(COMMAND git rev-parse --short=12 HEAD WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
configure_file(version.cpp.in version.cpp @ONLY)

hiroba_library(config
  SOURCES config.cpp config_file.cpp config_keys.cpp config_value.cpp files.cpp logger.cpp state.cpp
          state_formats.cpp
  PUBLIC hiroba_desk
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog tomlplusplus::tomlplusplus)

hiroba_library(agones
  SOURCES agones.cpp agones_plan.cpp
  PUBLIC hiroba_net
  PRIVATE hiroba_http nlohmann_json::nlohmann_json)

hiroba_library(app
  SOURCES commands.cpp daemon.cpp npc_command.cpp serve.cpp setup.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/version.cpp
  PUBLIC hiroba_config
  PRIVATE hiroba_agones hiroba_http hiroba_net hiroba_npc Boost::headers fmt::fmt)
# It changes with every commit.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/version.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

hiroba_program(hiroba SOURCES main.cpp LINK hiroba_app CLI11::CLI11)

# This code runs at the start and on a reload, and is slow to optimise.
foreach(target hiroba hiroba_agones hiroba_app hiroba_config)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
