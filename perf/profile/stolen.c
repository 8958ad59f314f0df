/*
 * Reads the clock for a second, 40 frames deep, and prints the percentage of that time in which it did not get to run.
 * That is the median of many short turns, so that a rare long pause does not count.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { DEPTH = 40, TURNS = 51, TURN_NS = 20000000, SHORTEST_GAP_NS = 500 };

static double shares[TURNS];

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static double stolen_share(void)
{
	const int64_t start = now_ns();
	int64_t last = start, stolen = 0;

	while (last - start < TURN_NS) {
		const int64_t now = now_ns();

		stolen += now - last > SHORTEST_GAP_NS ? now - last : 0;
		last = now;
	}
	return 100.0 * (double)stolen / (double)(last - start);
}

static __attribute__((noinline)) void descend(int depth)
{
	volatile char locals[128];

	locals[0] = 0;
	if (depth)
		descend(depth - 1);
	else
		for (int turn = 0; turn < TURNS; turn++)
			shares[turn] = stolen_share();
	locals[0]++;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void)
{
	descend(DEPTH);
	qsort(shares, TURNS, sizeof *shares, compare);
	printf("%.2f\n", shares[TURNS / 2]);
	return 0;
}
