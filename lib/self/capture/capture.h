/* The C halves of the calls in entry.S. */
#ifndef FUW_SELF_CAPTURE_CAPTURE_H
#define FUW_SELF_CAPTURE_CAPTURE_H

#include "self/capture/fast_path.h"
#include "self/capture/hand_over.h"
#include "self/space/private.h"

size_t fuw_backtrace_from(void **pcs, size_t max, const struct entry *entry);
int fuw_capture_from(struct fuw_trace *trace, const struct entry *entry);
uint32_t fuw_depot_capture_from(struct fuw_depot *depot, size_t max, const struct entry *entry);

/* Has the walker finish a capture of addresses alone. */
enum fuw_stop fuw_walk_rest(struct capture *stuck, const struct entry *entry);

static inline enum fuw_stop stop_for(enum fast_end end)
{
	return end == FAST_COMPLETE ? FUW_STOP_COMPLETE : FUW_STOP_FULL;
}

#endif
