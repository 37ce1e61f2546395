hiroba_library(sim
  SOURCES member.cpp network.cpp plain_member.cpp puppet.cpp relay.cpp world.cpp
  PUBLIC hiroba_client hiroba_desk hiroba_session)

hiroba_test(sim SOURCES world_test.cpp LINK hiroba_sim)
