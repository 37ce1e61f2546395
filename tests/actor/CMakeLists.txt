find_package(rapidcheck REQUIRED)

hiroba_test(actor SOURCES model_test.cpp scheduler_test.cpp state_table_test.cpp
            LINK hiroba_actor rapidcheck)
