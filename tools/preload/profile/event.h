/* The perf event behind the samples. */
#ifndef FUW_PRELOAD_PROFILE_EVENT_H
#define FUW_PRELOAD_PROFILE_EVENT_H

#include "core/arch/syscall.h"

#include <linux/perf_event.h>

/*
 * A clock, still disabled, of the calling thread's time on a CPU. It fires only in user mode: that needs no privilege,
 * and its signal cannot find the thread in a system call. Gives a descriptor or a negative errno.
 */
static inline int open_cpu_clock(int64_t period_ns)
{
	const struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
						   .size = sizeof attributes,
						   .config = PERF_COUNT_SW_CPU_CLOCK,
						   .sample_period = (uint64_t)period_ns,
						   .disabled = 1,
						   .exclude_kernel = 1,
						   .exclude_hv = 1};

	return (int)RAW_SYSCALL(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

#endif
