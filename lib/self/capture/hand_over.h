/* What the fast path cannot do is the walker's, which hands back every stretch of ordinary frames. Signal-safe. */
#ifndef FUW_SELF_CAPTURE_HAND_OVER_H
#define FUW_SELF_CAPTURE_HAND_OVER_H

#include "self/capture/fast_path.h"
#include "self/space/space.h"

/* The first frame is given by one of these. */
struct origin {
	const struct entry *entry;
	const void *context;
};

struct origin_walk {
	struct local_walk local;
	const struct origin *origin;
	size_t skip;
};

/* As rewind in struct space, for a struct origin_walk. */
void fuw_enter_origin(struct walk *walk);

/* Fills in the trace. With a capture that began at the origin, the walk goes on from where that is stuck. */
void fuw_hand_over(const struct origin *origin, const struct capture *stuck, struct fuw_trace *trace);

/* As run_ahead in struct space, for a struct local_walk. */
bool fuw_hand_back(struct walk *walk);

#endif
