/*
 * The one fast path, for every capture: predict the stack, check it by following, step by cached rules where it
 * differs, and leave what remains to the walker. Most captures end in this file. Signal-safe.
 */
#ifndef FUW_SELF_CAPTURE_FAST_PATH_H
#define FUW_SELF_CAPTURE_FAST_PATH_H

#include "core/arch/context.h"
#include "self/capture/counters.h"
#include "self/capture/follow.h"
#include "self/capture/prediction.h"
#include "self/capture/prefetch.h"
#include "self/space/space.h"

#include <string.h>

enum fast_end {
	FAST_COMPLETE, /* it has stored the outermost frame */
	FAST_GOES_ON,  /* the stack does; a capture ends so only when its room is used up */
	FAST_STUCK,    /* the next frame needs the walker */
	FAST_SIGNAL    /* only inside fast_path.c: the next frame is a signal's trampoline */
};

struct request {
	void **pcs;
	uintptr_t *sps; /* sps and flags may be NULL */
	uint8_t *flags;
	size_t max, skip;
	bool wants_stop;	/* a full capture must make sure that another frame follows */
	bool wants_id;		/* the caller corrects the prediction */
	bool is_short_of_stack; /* so rules that are not cached are left to the walker */
};

struct capture {
	struct request request;
	size_t count;
	struct fast_frame frame; /* after FAST_STUCK, the first that was not stored */
	uint64_t top;		 /* all from its sp up to here can be read */
	bool is_foreign;	 /* nobody has vouched for this stack, so `top` rises page by page */
	uint64_t likely_end;	 /* a guess at how far it will have to rise, or 0 */
	struct prober prober;
	uint64_t signal_sp; /* of the last signal frame that it has passed, or 0 */
	size_t flagged;	    /* how many frames have their flags */

	struct trace_cache *cache;
	bool has_history; /* it can teach what comes after the last stack, and is the last stack now */
	bool was_predicted;
	struct lesson lesson; /* if it was not */
};

/* How far follow_prediction() has come: the first frame that it has not stored. */
struct followed {
	size_t count; /* or one of the next two */
	uint64_t pc, sp;
};
#define NOTHING_PREDICTED (SIZE_MAX - 1)
#define NOTHING_TRIED SIZE_MAX

/* Does the rest. The request is set. */
enum fast_end fuw_fast_path_finish(struct capture *capture, const struct entry *entry, size_t count, uint64_t pc,
				   uint64_t sp);

/*
 * From a frame that the walker has reached: set the request, `frame` and `top`. Or from a ucontext, whose sp lies
 * between the frame's and the top. It predicts nothing.
 */
enum fast_end fuw_fast_path_resume(struct capture *capture, const void *context, struct unloadables *unloadables);

/* Hosts pass SIZE_MAX for "no limit". No array is longer than this, and a follower can count it backwards. */
static const size_t largest_room = (size_t)1 << 40;

ALWAYS_INLINE struct fast_frame frame_of_entry(const struct entry *entry)
{
	return (struct fast_frame){entry->pc & host_pc_mask(), (uintptr_t)(entry + 1), (uintptr_t)&entry->fp};
}

ALWAYS_INLINE struct fast_frame frame_of_context(uint64_t context)
{
	const struct machine *const machine = host_machine();
	const struct context_layout *const layout = context_layout_for(machine);

	return (struct fast_frame){load_word(context + 8 * (uint64_t)layout->pc),
				   load_word(context + 8 * (uint64_t)layout->registers[machine->sp]),
				   context + 8 * (uint64_t)layout->registers[machine->fp]};
}

/* `words` is the guess for frame 0. */
ALWAYS_INLINE struct follower follower_at(struct request request, size_t count, struct fast_frame frame, uint64_t top,
					  const _Atomic cache_word *words)
{
	const int64_t index = (int64_t)(count - request.max);

	return (struct follower){words + request.max,
				 request.pcs + request.max,
				 request.sps ? request.sps + request.max : NULL,
				 index,
				 frame.pc,
				 top,
				 frame.sp - top,
				 index,
				 frame.fp_at};
}

ALWAYS_INLINE uint64_t kind_of_capture(struct request request)
{
	return 2 * request.max + request.wants_id;
}

/*
 * The start of every capture from an ENTRY function, and all of most: on a stack that needs no probe, and as
 * predicted. It keeps its state in registers. After FAST_STUCK, call fuw_fast_path_finish().
 */
ALWAYS_INLINE enum fast_end follow_prediction(struct request request, const struct entry *entry,
					      struct followed *followed)
{
	const struct self self = thread_self();
	struct span stack = thread_stack(self);
	const uint64_t sp = (uintptr_t)(entry + 1);
	struct trace_cache *const cache = PEEK(self.thread->cache);

	COUNT(COUNT_CAPTURES);
	*followed = (struct followed){.count = NOTHING_TRIED};
	if (UNLIKELY(!span_holds(stack, sp)) && !on_last_registered_stack(self, sp, &stack))
		return FAST_STUCK;
	if (UNLIKELY(request.skip || request.max - 1 >= largest_room || !cache || PEEK(cache->owner) != self.thread))
		return FAST_STUCK;

	const uint64_t context_offset = PEEK(self.thread->context_offset);

	if (UNLIKELY(context_offset) && sp + context_offset + CONTEXT_BYTES <= stack.high)
		fuw_prefetch_for_sample(sp + context_offset, (struct span){sp, stack.high});

	const int64_t start = predict(cache, sp, kind_of_capture(request));

	followed->count = NOTHING_PREDICTED;
	if (UNLIKELY(start < 0))
		return FAST_STUCK;

	struct follower follower =
		follower_at(request, 0, frame_of_entry(entry), stack.high, last_stack_at(cache, start));
	bool is_complete = follow(&follower, (struct follow_style){.has_sps = request.sps}, NULL);

	if (UNLIKELY(!is_complete && follower.index) &&
	    may_be_in_unloadable(PEEK(follower.words[follower.index]), follower.pc)) {
		struct follower copy = follower;

		is_complete = fuw_follow_into_unloadables(&copy);
		follower = copy;
	}
	*followed = (struct followed){request.max + (size_t)follower.index, follower.pc, follower.top + follower.depth};
	/* A word for the next pc proves that the stack goes on. */
	if (UNLIKELY(!is_complete && (follower.index || (request.wants_stop &&
							 !word_has_rule(rule_cache_get(return_rules, follower.pc))))))
		return FAST_STUCK;
	COUNT_MANY(COUNT_FOLLOWED_FRAMES, followed->count);
	if (request.flags)
		memset(request.flags, 0, followed->count);
	return is_complete ? FAST_COMPLETE : FAST_GOES_ON;
}

#endif
