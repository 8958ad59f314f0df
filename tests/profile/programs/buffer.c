/* Works for 100 ms in callees that change all the time, below a frame of 200 KiB. */
#include "burn.h"

#include <unistd.h>

static volatile unsigned sink;

static OWN_FRAME void even(unsigned depth);

static OWN_FRAME void odd(unsigned depth)
{
	if (depth)
		even(depth - 1);
	for (int i = 0; i < 100; i++)
		sink++;
}

static OWN_FRAME void even(unsigned depth)
{
	if (depth)
		(sink & 8 ? odd : even)(depth - 1);
	for (int i = 0; i < 103; i++)
		sink += 3;
}

static OWN_FRAME void with_buffer(void)
{
	volatile char buffer[200 << 10];

	for (const int64_t end = microseconds(CLOCK_THREAD_CPUTIME_ID) + 100000;
	     microseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (unsigned round = 0; round < 500; round++)
			even(round % 7);
	/* On a busy machine the profiler comes late, and needs this frame still to be there. */
	usleep(500000);
	buffer[0] = 0;
	sink += (unsigned)buffer[0];
}

int main(void)
{
	with_buffer();
	return (int)(sink & 0);
}
