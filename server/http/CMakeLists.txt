find_package(Boost 1.74 REQUIRED CONFIG)
find_package(Threads REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

# All of Beast, which is slow to compile, is behind these two headers.
hiroba_library(http_transport SOURCES client.cpp server.cpp PRIVATE Boost::headers Threads::Threads)

hiroba_library(http
  SOURCES health.cpp metrics.cpp service.cpp
  PUBLIC hiroba_base hiroba_http_transport
  PRIVATE $<TARGET_NAME_IF_EXISTS:hiroba_net> PkgConfig::prometheus)
