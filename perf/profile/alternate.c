/*
 * Run under `fastunwind profile`. Times the same work, 40 frames deep, with the sampler's handler, with an empty one on
 * the same timer, and with the signal ignored, in short turns so that the machine's drift falls on all alike.
 */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { DEPTH = 40, TURNS = 201, STEPS = 2000000 };
enum way { SAMPLER, EMPTY, IGNORED, WAYS };

static volatile unsigned sink;

static __attribute__((noinline)) void work(int depth)
{
	unsigned value = sink;

	if (depth)
		work(depth - 1);
	else
		for (unsigned step = 0; step < STEPS; step++)
			value = (value ^ value >> 7) * 0x9e3779b1 + step;
	sink = value;
}

static double timed_work(void)
{
	struct timespec start, end;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	work(DEPTH);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
	return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9;
}

static void do_nothing(int signo)
{
	(void)signo;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
	qsort(values, TURNS, sizeof *values, compare);
	return values[TURNS / 2];
}

int main(void)
{
	/* The sampler stands in for sigaction(), so libc's own is needed to change the handler. */
	__typeof__(sigaction) *set_action = (__typeof__(sigaction) *)dlsym(dlopen(LIBC_SO, RTLD_NOW), "sigaction");
	struct sigaction actions[WAYS] = {[EMPTY].sa_handler = do_nothing, [IGNORED].sa_handler = SIG_IGN};
	double above_empty[TURNS], empty[TURNS];

	timed_work();
	set_action(SIGURG, NULL, &actions[SAMPLER]);
	for (int turn = 0; turn < TURNS; turn++) {
		double seconds[WAYS];

		for (int i = 0; i < WAYS; i++) {
			set_action(SIGURG, &actions[(turn + i) % WAYS], NULL);
			seconds[(turn + i) % WAYS] = timed_work();
		}
		above_empty[turn] = 100 * (seconds[SAMPLER] - seconds[EMPTY]) / seconds[IGNORED];
		empty[turn] = 100 * (seconds[EMPTY] / seconds[IGNORED] - 1);
	}
	printf("above_empty %.2f empty %.2f\n", median(above_empty), median(empty));
	return 0;
}
