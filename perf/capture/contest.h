/* The unwinders that benchmarks compare, and a clock that is fine enough for one call. */
#ifndef PERF_CONTEST_H
#define PERF_CONTEST_H

#include <execinfo.h>
#include <stdio.h>

#include "fastunwind.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#pragma GCC visibility push(hidden)

/* NONE measures the measuring. NEWER_LIBUNWIND takes part when the variable of that name holds a library's path. */
enum unwinder { NONE, FASTUNWIND, LIBUNWIND, NEWER_LIBUNWIND, GLIBC, FRAME_POINTERS, UNWINDERS };
enum { MAX_FRAMES = 512 };

struct tally {
	uint64_t ticks, frames, captures;
};

extern const char *const unwinder_names[UNWINDERS];
extern int (*libunwind_backtrace[UNWINDERS])(void **pcs, int max);

/* Loads the others, or ends the process. Captures nothing. */
void open_unwinders(void);
bool takes_part(enum unwinder unwinder);

/* Trusts the stack, but stops at a link that leaves it, since most programs keep no frame pointers. */
size_t walk_frame_pointers(void **pcs, size_t max);

double clock_ns(void);
double ns_per_tick(void);
double median(double *values, size_t count);

/* Calls the handler on the main thread at 2 kHz. */
void start_sampling(void (*handler)(int signo));

/* Appends a line of `NAME_ns COST NAME_depth FRAMES` pairs and `ratio`, libunwind's cost over ours, to $REPORT. */
void report_tallies(const struct tally tallies[UNWINDERS]);
FILE *open_report(void);

#pragma GCC visibility pop

static inline uint64_t ticks(void)
{
	uint64_t now;

#if defined(__x86_64__)
	__builtin_ia32_lfence();
	now = __builtin_ia32_rdtsc();
	__builtin_ia32_lfence();
#else
	__asm__ volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(now)::"memory");
#endif
	return now;
}

static inline __attribute__((always_inline)) size_t capture_with(enum unwinder unwinder, void **pcs, size_t max)
{
	if (unwinder == FASTUNWIND)
		return fuw_backtrace(pcs, max);
	if (unwinder == LIBUNWIND || unwinder == NEWER_LIBUNWIND)
		return (size_t)libunwind_backtrace[unwinder](pcs, (int)max);
	if (unwinder == GLIBC)
		return (size_t)backtrace(pcs, (int)max);
	return unwinder == FRAME_POINTERS ? walk_frame_pointers(pcs, max) : 0;
}

/* Leaves out a capture during which the thread must have lost its core. */
static inline void tally_ticks(struct tally *tally, uint64_t took, size_t frames)
{
	const uint64_t preempted = 2000000;

	if (took < preempted) {
		tally->ticks += took;
		tally->frames += frames;
		tally->captures++;
	}
}

static inline __attribute__((always_inline)) size_t tally_capture(struct tally *tally, enum unwinder unwinder,
								  void **pcs, size_t max)
{
	const uint64_t start = ticks();
	const size_t count = capture_with(unwinder, pcs, max);

	tally_ticks(tally, ticks() - start, count);
	return count;
}

static inline double mean_ticks(const struct tally *tally)
{
	return tally->captures ? (double)tally->ticks / (double)tally->captures : 0;
}

#endif
