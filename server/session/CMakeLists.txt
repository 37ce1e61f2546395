find_package(tsl-robin-map REQUIRED)

hiroba_library(session
  SOURCES budget.cpp bulletin.cpp farewells.cpp hosted_room.cpp plain_audience.cpp plain_session.cpp
          requests.cpp sealed_audience.cpp sealed_session.cpp session.cpp snapshot.cpp worker.cpp
  PUBLIC hiroba_room tsl::robin_map)
# One batch, so that the small calls of the packet path are inlined.
set_target_properties(hiroba_session PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
