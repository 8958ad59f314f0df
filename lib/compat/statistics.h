/* How many captures each entry point served, for FASTUNWIND_COMPAT_STATS. Counting is signal-safe. */
#ifndef FUW_COMPAT_STATISTICS_H
#define FUW_COMPAT_STATISTICS_H

#include "core/base/compiler.h"
#include "fastunwind.h"

#include <stdatomic.h>

enum counted_call {
	CALL_BACKTRACE,
	CALL_UNW_BACKTRACE,
	CALL_UNW_BACKTRACE2,
	CALL_UNW_INIT_LOCAL,
	CALL_UNWIND_BACKTRACE,
	CALLS
};

struct call_counts {
	_Atomic uint64_t captures, complete;
};

/* True until the constructor finds that nobody asked: allocators capture before it runs. */
extern HIDDEN _Atomic bool fuw_compat_is_counting;
extern HIDDEN struct call_counts fuw_compat_counts[CALLS];

static inline bool is_counting(void)
{
	return UNLIKELY(atomic_load_explicit(&fuw_compat_is_counting, memory_order_relaxed));
}

static inline void count_capture(enum counted_call call)
{
	if (is_counting())
		atomic_fetch_add_explicit(&fuw_compat_counts[call].captures, 1, memory_order_relaxed);
}

static inline void count_stop(enum counted_call call, enum fuw_stop stop)
{
	if (is_counting() && stop == FUW_STOP_COMPLETE)
		atomic_fetch_add_explicit(&fuw_compat_counts[call].complete, 1, memory_order_relaxed);
}

#endif
