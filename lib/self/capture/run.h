/*
 * The fast path: through frames whose rules are in the caches, on a stack that can be read. It records what the trace
 * cache did not know. Signal-safe.
 */
#ifndef FUW_SELF_CAPTURE_RUN_H
#define FUW_SELF_CAPTURE_RUN_H

#include "self/capture/trace_cache.h"
#include "self/space/unloadable.h"

/* Hosts pass SIZE_MAX for "no limit". No array is longer than this, and a run can count it backwards. */
static const size_t largest_room = (size_t)1 << 40;

/* The first frame that is not stored yet. */
struct run {
	uint64_t pc;	/* a return address */
	uint64_t depth; /* sp - top, which is negative */
	uint64_t top;	/* everything from sp up to here can be read */
	uint64_t fp_at; /* where the frame pointer's value lies, as run_fp() reads it: most runs never need it */
	void **end;	/* of the output */
	int64_t index;	/* from there, so negative while there is room */
	const _Atomic cache_word *row; /* the guess for this frame */
	uint32_t mask;
	cache_word last_word; /* result: the frame's word, if the run stopped for its rule */
};

static inline void run_set_fp(struct run *run, uint64_t address)
{
	run->fp_at = address - run->top - (uint64_t)slot_offset(0);
}

static inline uint64_t run_fp(const struct run *run)
{
	return load_word(run->top + run->fp_at + (uint64_t)slot_offset(0));
}

static inline uint64_t run_sp(const struct run *run)
{
	return run->top + run->depth;
}

/* sp lies below top, and *fp lasts as long as the run. */
static inline struct run run_begin(uint64_t pc, uint64_t sp, const uint64_t *fp, uint64_t top, void **next, size_t room)
{
	struct run run = {pc, sp - top, top, 0, next + room, -(int64_t)room, fuw_no_row, trace_mask_for(room), 0};

	run_set_fp(&run, (uintptr_t)fp);
	return run;
}

/* Stores frames until the room is used up or one needs the walker. True when it has stored the outermost. */
bool fuw_run(struct run *run, struct self self, struct unloadables *unloadables);

#endif
