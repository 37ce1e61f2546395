hiroba_test(room SOURCES room_test.cpp LINK hiroba_room)
