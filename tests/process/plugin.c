#ifndef ROOM
#define ROOM 300
#endif

void plugin_call(void (*function)(void));

void plugin_call(void (*function)(void))
{
	volatile char room[ROOM] = {0};

	function();
	room[1] = room[0];
}
