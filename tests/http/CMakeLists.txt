hiroba_test(http SOURCES service_test.cpp target_test.cpp transport_test.cpp
            LINK hiroba_http hiroba_net)
