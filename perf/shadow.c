/*
 * Prints the nanoseconds for one call of a small function, at some depth, with some events in it. Built with
 * -DSHADOW and -finstrument-functions it asks the shadow stack for each event's id, and otherwise the unwinder.
 */
#include "perf/capture/contest.h"

#include <fastunwind-shadow.h>

#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noinline)) static
#define PLAIN __attribute__((no_instrument_function))

enum { CALLS = 3000, ROUNDS = 15 };

static struct fuw_depot *depot;
static long calls_per_event, events_per_call, countdown = 1;
static volatile uint32_t id;

PLAIN FRAME void event(void)
{
#ifdef SHADOW
	id = fuw_shadow_id(depot, __builtin_return_address(0));
#else
	id = fuw_depot_capture(depot, SIZE_MAX);
#endif
}

FRAME void leaf(void)
{
	if (--countdown)
		return;
	countdown = calls_per_event;
	for (long i = 0; i < events_per_call; i++)
		event();
}

FRAME double time_calls(void)
{
	const double start = clock_ns();

	for (long i = 0; i < CALLS; i += 3) {
		leaf();
		leaf();
		leaf();
	}
	return (clock_ns() - start) / CALLS;
}

FRAME double descend(long depth)
{
	double best = 1e9;

	if (depth)
		best = descend(depth - 1);
	for (int round = 0; !depth && round < ROUNDS; round++) {
		const double time = time_calls();

		best = time < best ? time : best;
	}
	__asm__ volatile("");
	return best;
}

int main(int argc, char **argv)
{
	if (argc != 4) {
		fputs("usage: shadow DEPTH EVENTS CALLS, for that many events in every so many calls\n", stderr);
		return EXIT_FAILURE;
	}
	depot = fuw_depot_create(1 << 24);
	events_per_call = strtol(argv[2], NULL, 10);
	calls_per_event = strtol(argv[3], NULL, 10);

	/* Eight frames are there anyway. */
	const double time = descend(strtol(argv[1], NULL, 10) - 8);

	if (events_per_call && !id)
		return EXIT_FAILURE;
	printf("%.1f\n", time);
	return EXIT_SUCCESS;
}
