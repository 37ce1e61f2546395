find_package(nlohmann_json 3.11 REQUIRED)

hiroba_library(desk
  SOURCES desk.cpp directory.cpp invites.cpp moderation.cpp plain_door.cpp registry.cpp
          room_choice.cpp sanctions.cpp sealed_door.cpp token.cpp
  PUBLIC hiroba_base
  PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(hiroba_desk PROPERTIES UNITY_BUILD_BATCH_SIZE 9)
