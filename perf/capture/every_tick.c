/*
 * For LD_PRELOAD: a 2 kHz signal takes a stack, with caches as cold as a sampling profiler finds them. We and libunwind
 * have alternate ticks, and the others a few. Appends a line to $REPORT at exit.
 */
#include <errno.h>
#include <signal.h>

#include "contest.h"

enum { CYCLE = 34, MIN_TICKS = 200 };

static uint64_t tick_count;
static struct tally tallies[UNWINDERS];
static void *pcs[MAX_FRAMES];

static void on_tick(int signo)
{
	int saved_errno = errno;
	uint64_t turn = tick_count++ % CYCLE;
	enum unwinder which = turn == 0 ? GLIBC : turn == 1 ? FRAME_POINTERS : turn % 2 ? FASTUNWIND : LIBUNWIND;

	(void)signo;
	tally_capture(&tallies[which], which, pcs, MAX_FRAMES);
	errno = saved_errno;
}

__attribute__((constructor)) static void start(void)
{
	open_unwinders();
	capture_with(FASTUNWIND, pcs, MAX_FRAMES);
	capture_with(LIBUNWIND, pcs, MAX_FRAMES);
	capture_with(GLIBC, pcs, MAX_FRAMES);
	start_sampling(on_tick);
}

__attribute__((destructor)) static void finish(void)
{
	signal(SIGPROF, SIG_IGN);
	if (tick_count >= MIN_TICKS)
		report_tallies(tallies);
}
