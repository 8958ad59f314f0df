/* Prints the nanoseconds that fuw_backtrace() and fuw_depot_capture() take for one repeated stack. */
#include "perf/capture/contest.h"

#include <fastunwind.h>

#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 38, MAX = 128, CALLS = 20000, ROUNDS = 31 };

static struct fuw_depot *depot;
static void *pcs[MAX];

static double least(double best, double start)
{
	const double time = (clock_ns() - start) / CALLS;

	return time < best ? time : best;
}

__attribute__((noinline)) static bool descend(void)
{
	double backtrace_ns = 1e9, depot_ns = 1e9;
	uint32_t id = 0;

	if (fuw_backtrace(pcs, MAX) < FRAMES) {
		const bool is_right = descend();

		__asm__ volatile("");
		return is_right;
	}
	for (int round = 0; round < ROUNDS; round++) {
		double start = clock_ns();

		for (int i = 0; i < CALLS; i++)
			fuw_backtrace(pcs, MAX);
		backtrace_ns = least(backtrace_ns, start);
		start = clock_ns();
		for (int i = 0; i < CALLS; i++)
			id = fuw_depot_capture(depot, MAX);
		depot_ns = least(depot_ns, start);
	}
	if (fuw_depot_get(depot, id, pcs, MAX) != FRAMES)
		return false;
	printf("backtrace_ns %.1f depot_ns %.1f ratio %.2f\n", backtrace_ns, depot_ns, depot_ns / backtrace_ns);
	return true;
}

int main(void)
{
	depot = fuw_depot_create(1 << 20);
	return depot && descend() ? EXIT_SUCCESS : EXIT_FAILURE;
}
