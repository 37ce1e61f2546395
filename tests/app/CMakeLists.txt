hiroba_test(agones SOURCES agones_plan_test.cpp LINK hiroba_agones)
hiroba_test(app SOURCES config_test.cpp logger_test.cpp reference_test.cpp state_test.cpp LINK hiroba_config)
