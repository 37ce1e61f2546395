# find_package(hiroba) gives the target hiroba::client.
include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)

if(NOT TARGET PkgConfig::sodium)
  pkg_check_modules(sodium QUIET IMPORTED_TARGET libsodium)
endif()
if(NOT TARGET PkgConfig::sodium)
  set(hiroba_FOUND FALSE)
  set(hiroba_NOT_FOUND_MESSAGE "hiroba needs libsodium (on Debian, libsodium-dev)")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/hiroba-targets.cmake")
