/* usage: no_tls LIBRARY LIBRARY. Prints the nanoseconds of a warm capture with each, taking them in turn. */
#include "perf/capture/contest.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 38, MAX = 128, CALLS = 20000, ROUNDS = 51, LIBRARIES = 2 };

typedef size_t backtrace_call(void **pcs, size_t max);

static backtrace_call *calls[LIBRARIES];
static void *pcs[MAX];

__attribute__((noinline)) static bool descend(void)
{
	double best[LIBRARIES] = {1e9, 1e9};
	size_t frames = 0;

	if (calls[0](pcs, MAX) < FRAMES) {
		const bool is_right = descend();

		__asm__ volatile("");
		return is_right;
	}
	for (int round = 0; round < ROUNDS * LIBRARIES; round++) {
		const int which = round % LIBRARIES;
		const double start = clock_ns();

		for (int i = 0; i < CALLS; i++)
			frames += calls[which](pcs, MAX);

		const double time = (clock_ns() - start) / CALLS;

		best[which] = time < best[which] ? time : best[which];
	}
	printf("first_ns %.1f second_ns %.1f more_ns %.1f\n", best[0], best[1], best[1] - best[0]);
	return frames == (size_t)FRAMES * CALLS * ROUNDS * LIBRARIES;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < LIBRARIES; i++) {
		void *const library = i + 1 < argc ? dlopen(argv[i + 1], RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND) : NULL;

		calls[i] = library ? (backtrace_call *)dlsym(library, "fuw_backtrace") : NULL;
		if (!calls[i]) {
			fprintf(stderr, "usage: no_tls LIBRARY LIBRARY, each a libfastunwind.so\n");
			return EXIT_FAILURE;
		}
	}
	return descend() ? EXIT_SUCCESS : EXIT_FAILURE;
}
