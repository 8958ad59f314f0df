/*
 * deep FRAMES: works at the bottom of that many frames of 1 KiB, for 100 ms under one caller and then under another.
 * Both descents have the same frames at the same places. With a second argument, one caller works on its way down.
 */
#include "burn.h"

#include <unistd.h>

/* On a busy machine the profiler comes late, and needs the frames still to be there. */
enum { PROFILER_LAG_US = 400000 };

static volatile int sink;

static OWN_FRAME void at_first_bottom(void)
{
	BURN(100);
	usleep(PROFILER_LAG_US);
}

static OWN_FRAME void at_second_bottom(void)
{
	BURN(100);
	sink += usleep(PROFILER_LAG_US);
}

static OWN_FRAME void on_the_way(void)
{
	BURN(3);
}

static OWN_FRAME void descend(long frames, void (*on_each_level)(void), void (*at_bottom)(void))
{
	volatile char room[1024];

	room[0] = 0;
	if (on_each_level)
		on_each_level();
	if (frames)
		descend(frames - 1, on_each_level, at_bottom);
	else
		at_bottom();
	sink += room[0];
}

static OWN_FRAME void first_caller(long frames, void (*on_each_level)(void))
{
	descend(frames, on_each_level, at_first_bottom);
	sink++;
}

static OWN_FRAME void second_caller(long frames)
{
	descend(frames, NULL, at_second_bottom);
	sink--;
}

int main(int argc, char **argv)
{
	EXPECT(argc > 1);
	first_caller(strtol(argv[1], NULL, 10), argc > 2 ? on_the_way : NULL);
	if (argc == 2)
		second_caller(strtol(argv[1], NULL, 10));
	return 0;
}
