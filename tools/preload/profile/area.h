/* What a sampled process shares with `fastunwind profile`. */
#ifndef FUW_PRELOAD_PROFILE_AREA_H
#define FUW_PRELOAD_PROFILE_AREA_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PERIOD_VARIABLE "FASTUNWIND_PROFILE_PERIOD"
#define DEPTH_VARIABLE "FASTUNWIND_PROFILE_DEPTH"
#define SLOTS_VARIABLE "FASTUNWIND_PROFILE_SLOTS"
#define MODES_VARIABLE "FASTUNWIND_PROFILE_MODES"

/* The kinds of CPU time that are to be sampled. */
enum cpu_mode { MODE_USER = 1, MODE_KERNEL = 2 };

enum { SHORTEST_PERIOD_NS = 100000, MOST_SLOTS = 1 << 16 };

struct helper_sample {
	uint64_t time_ns; /* by CLOCK_MONOTONIC */
	uint32_t stack;	  /* from live_stack() */
	uint32_t stop;	  /* enum fuw_stop */
	uint32_t user_periods, kernel_periods;
	int32_t tid;
	char name[16];
};

struct sample_slot {
	_Atomic uint64_t serial; /* one more than the sample's number; 0 while it is written */
	struct helper_sample sample;
};

/* The slots are a ring. A sampler never waits for room: it writes over the oldest, and the reader sees the gap. */
struct profile_area {
	_Atomic uint64_t head;	     /* the number of the next sample */
	_Atomic int32_t timer_error; /* why a thread could not be sampled */
	_Atomic bool omits_kernel, has_lacked_memory, has_small_stack;
	struct sample_slot slots[];
};

static inline size_t area_size_for(uint64_t slot_count)
{
	return sizeof(struct profile_area) + slot_count * sizeof(struct sample_slot);
}

#endif
