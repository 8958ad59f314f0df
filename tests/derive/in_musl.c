/* Captures from inside musl, which has no CFI: each stack must hold the real calls and end at an outermost frame. */
#include <fastunwind.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_FRAMES = 64 };

/* A return address that the stack must hold. */
static void *volatile wanted;
static volatile int passed;

static void capture(const char *where, unsigned flag)
{
	void *pcs[MAX_FRAMES];
	uint8_t flags[MAX_FRAMES];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .flags = flags, .max = MAX_FRAMES};
	unsigned seen = 0;
	size_t at = 0;

	fuw_capture(&trace);
	while (at < trace.count && pcs[at] != wanted)
		seen |= flags[at++];
	printf("%s: %zu frames, caller at %zu, flags %#x, %s\n", where, trace.count, at, seen,
	       fuw_stop_name(trace.stop));
	passed +=
		at < trace.count && (seen & flag) && !(flags[0] & FUW_FRAME_DERIVED) && trace.stop == FUW_STOP_COMPLETE;
}

static int compare(const void *a, const void *b)
{
	capture("qsort", FUW_FRAME_DERIVED);
	return *(const int *)a - *(const int *)b;
}

static void on_signal(int signo)
{
	(void)signo;
	capture("handler", FUW_FRAME_SIGNAL);
}

static __attribute__((noinline)) void sort(void)
{
	int pair[] = {2, 1};

	wanted = __builtin_return_address(0);
	qsort(pair, 2, sizeof *pair, compare);
}

static __attribute__((noinline)) void interrupt(void)
{
	wanted = __builtin_return_address(0);
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
}

static void *sort_in_thread(void *unused)
{
	sort();
	return unused;
}

int main(void)
{
	pthread_t thread;

	sort();
	interrupt();
	if (pthread_create(&thread, NULL, sort_in_thread, NULL) != 0 || pthread_join(thread, NULL) != 0)
		return EXIT_FAILURE;
	return passed == 3 ? EXIT_SUCCESS : EXIT_FAILURE;
}
