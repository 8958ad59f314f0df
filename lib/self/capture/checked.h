/*
 * With --enable-checked-captures, each result is held against the walker alone, without any cache, and a difference
 * aborts the process. For tests only.
 */
#ifndef FUW_SELF_CAPTURE_CHECKED_H
#define FUW_SELF_CAPTURE_CHECKED_H

#include "self/capture/hand_over.h"

#ifdef FUW_CHECKED_CAPTURES
enum { CHECKS_CAPTURES = true };
#else
enum { CHECKS_CAPTURES = false };
#endif

/* With a depot, the frames are those of the id. */
void fuw_check_capture(const struct origin *origin, const struct fuw_trace *trace, bool has_stop,
		       const struct fuw_depot *depot, uint32_t id);

ALWAYS_INLINE void check_capture(const struct origin *origin, const struct fuw_trace *trace)
{
	if (CHECKS_CAPTURES)
		fuw_check_capture(origin, trace, true, NULL, 0);
}

/* Of a call that gives addresses, or an id, and may give no stop. */
ALWAYS_INLINE void check_result(const struct entry *entry, struct fuw_trace trace, const enum fuw_stop *stop,
				const struct fuw_depot *depot, uint32_t id)
{
	trace.stop = stop ? *stop : FUW_STOP_FULL;
	if (CHECKS_CAPTURES && (!depot || id))
		fuw_check_capture(&(struct origin){.entry = entry}, &trace, stop != NULL, depot, id);
}

#endif
