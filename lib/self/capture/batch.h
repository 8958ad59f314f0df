/* A walk that stops after some frames and goes on later, for libfastunwind-compat. As private.h. */
#ifndef FUW_SELF_CAPTURE_BATCH_H
#define FUW_SELF_CAPTURE_BATCH_H

#include "core/arch/host.h"
#include "fastunwind.h"

/* A frame, with all that a walk needs to go on from it. It points to nothing, so it can be copied. */
struct walk_point {
	uint64_t pc, lowest_descent;
	uint32_t known;
	uint8_t flags; /* enum fuw_frame_flag */
	bool fetch_failed, sp_is_too_low;
	uint64_t value[HOST_REGISTER_COUNT];
};

struct batch {
	void **pcs;
	uintptr_t *sps; /* may be NULL */
	uint8_t *flags; /* may be NULL */
	size_t max, skip;
	bool all_registers; /* follow every register through the CFI, which is far slower */

	size_t count;
	enum fuw_stop stop;
	bool wants_all_registers; /* a rule needed more: ask again with all_registers */
};

/* The pc counts as interrupted; clear the flags if it is a return address. */
FUW_API void fuw_private_point_at_context(struct walk_point *point, const void *ucontext);
FUW_API void fuw_private_point_at_entry(struct walk_point *point, const struct entry *entry);

/* After FUW_STOP_FULL, next is the first frame that was not stored; otherwise it is unchanged. It may be first. */
FUW_API void fuw_private_walk_batch(struct batch *batch, const struct walk_point *first, struct walk_point *next);

#endif
