/*
 * A place in a stack, for the interfaces that hand out one frame at a time. Frames are found in batches; registers
 * other than sp are worked out only when asked for. Nothing here points into itself, so it can be copied.
 */
#ifndef FUW_COMPAT_FRAMES_H
#define FUW_COMPAT_FRAMES_H

#include "core/base/compiler.h"
#include "self/capture/batch.h"

/* As many as fit into libunwind's cursor. */
enum { BATCH_FRAMES = 39 };

struct frames {
	uint8_t at, count; /* the current frame of the batch, and their number */
	uint8_t stop;	   /* enum fuw_stop, of the batch */
	uint8_t flags[BATCH_FRAMES];
	size_t base; /* how many frames lie before the batch */
	void *pcs[BATCH_FRAMES];
	uintptr_t sps[BATCH_FRAMES];
	struct walk_point next; /* the frame after a full batch */
	size_t anchor_depth;
	struct walk_point anchor; /* the last frame whose callee-saved registers are known; never past the current */
};

/* Walks from a ucontext_t, whose frame it puts into first; next may be the same. Stores at least that frame. */
void fuw_compat_walk_context(struct batch *batch, const void *context, bool is_interrupted, struct walk_point *first,
			     struct walk_point *next);

void fuw_frames_from_context(struct frames *frames, const void *context, bool is_interrupted);

/* False when there is no frame at all. */
bool fuw_frames_from_entry(struct frames *frames, const struct entry *entry);

bool fuw_frames_next_batch(struct frames *frames);

/* Moves to the caller. False at the last frame, and then stop says why. */
static inline bool frames_step(struct frames *frames)
{
	if (UNLIKELY(frames->at + 1 >= frames->count))
		return frames->stop == FUW_STOP_FULL && fuw_frames_next_batch(frames);
	frames->at++;
	return true;
}

/* After the outermost frame, libunwind and libgcc both show one more, whose pc is 0. */
static inline void frames_pass_end(struct frames *frames)
{
	frames->pcs[frames->at] = NULL;
	frames->flags[frames->at] = 0;
}

static inline uint64_t frames_pc(const struct frames *frames)
{
	return (uintptr_t)frames->pcs[frames->at];
}

static inline uint64_t frames_sp(const struct frames *frames)
{
	return frames->sps[frames->at];
}

static inline size_t frames_depth(const struct frames *frames)
{
	return frames->base + frames->at;
}

static inline bool frames_have_flag(const struct frames *frames, enum fuw_frame_flag flag)
{
	return frames->flags[frames->at] & flag;
}

/* A noreturn call may be its function's last instruction. */
static inline uint64_t frames_lookup_address(const struct frames *frames)
{
	return frames_pc(frames) - !frames_have_flag(frames, FUW_FRAME_INTERRUPTED);
}

/* By DWARF number. False for a register that the current frame does not keep. */
bool fuw_frames_register(struct frames *frames, int number, uint64_t *value);

#endif
