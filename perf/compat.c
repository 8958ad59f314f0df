/* Knows only glibc, libunwind and libgcc. Prints the nanoseconds of each kind of capture on a warm 38-frame stack. */
#define UNW_LOCAL_ONLY
#include <execinfo.h>
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unwind.h>

#include "perf/capture/descend.h"

enum { FRAMES = 38, MAX = 128, ROUNDS = 30, CALLS = 100 };

#define APART __attribute__((noinline))

static void *pcs[MAX];

static APART int by_backtrace(void)
{
	return backtrace(pcs, MAX);
}

static APART int by_unw_backtrace(void)
{
	return unw_backtrace(pcs, MAX);
}

static APART int by_cursor(void)
{
	unw_context_t context;
	unw_cursor_t cursor;
	unw_word_t pc, sp;
	int count = 0;

	unw_getcontext(&context);
	unw_init_local(&cursor, &context);
	do {
		unw_get_reg(&cursor, UNW_REG_IP, &pc);
		unw_get_reg(&cursor, UNW_REG_SP, &sp);
		pcs[count++] = (void *)pc;
	} while (count < MAX && unw_step(&cursor) > 0);
	return count;
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *argument)
{
	int *const count = argument;

	pcs[*count] = (void *)_Unwind_GetIP(context);
	*count += pcs[*count] != NULL;
	return *count < MAX ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static APART int by_callback(void)
{
	int count = 0;

	_Unwind_Backtrace(note_frame, &count);
	return count;
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static const struct way {
	const char *name;
	int (*capture)(void);
} ways[] = {{"backtrace", by_backtrace},
	    {"unw_backtrace", by_unw_backtrace},
	    {"cursor", by_cursor},
	    {"_Unwind_Backtrace", by_callback}};

static int depth;

static void measure(void)
{
	depth = by_backtrace();
	for (const struct way *way = ways; depth == FRAMES && way < ways + sizeof ways / sizeof *ways; way++) {
		double least = 1e18;

		for (int round = 0; round < ROUNDS; round++) {
			const double start = now_ns();

			for (int call = 0; call < CALLS; call++)
				if (way->capture() != FRAMES)
					exit(1);

			const double each = (now_ns() - start) / CALLS;

			least = each < least ? each : least;
		}
		printf("%s %.1f\n", way->name, least);
	}
}

int main(void)
{
	for (int levels = 1; levels < FRAMES && depth != FRAMES; levels++)
		descend(levels, measure);
	return depth != FRAMES;
}
