/* What a sampled process shares with `fastunwind profile`. */
#ifndef FUW_PRELOAD_PROFILE_AREA_H
#define FUW_PRELOAD_PROFILE_AREA_H

#include "preload/common/live.h"

#include <stdatomic.h>

#define PERIOD_VARIABLE "FASTUNWIND_PROFILE_PERIOD"
#define DEPTH_VARIABLE "FASTUNWIND_PROFILE_DEPTH"

enum { SHORTEST_PERIOD_NS = 100000 };

struct sampled_stack {
	_Atomic uint64_t samples;
	_Atomic uint32_t next; /* the list of stacks with samples; 0 ends it */
	_Atomic uint32_t stop; /* enum fuw_stop */
};

struct profile_area {
	_Atomic uint32_t first;
	_Atomic int32_t event_error;		      /* why a thread had to use a plain timer */
	_Atomic int32_t timer_error;		      /* why a thread could not be sampled at all */
	struct sampled_stack stacks[LIVE_MAX_STACKS]; /* by id */
};

#endif
