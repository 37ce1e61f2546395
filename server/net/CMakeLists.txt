find_package(Boost REQUIRED CONFIG)
find_package(Threads REQUIRED)

hiroba_library(net
  SOURCES batch.cpp relay.cpp socket.cpp socket_address.cpp station.cpp statistics.cpp
          event_loop.cpp
  PUBLIC hiroba_desk hiroba_session
  PRIVATE Boost::headers Threads::Threads)
# Asio is slow to compile, and no other file here needs it.
set_source_files_properties(event_loop.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
