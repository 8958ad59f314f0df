/*
 * The start of a capture from an entry, and for most captures all of it: follows rows of the trace cache in eight
 * instructions a frame. It keeps no frame pointer and records nothing, and hands over to a run when it needs either.
 */
#ifndef FUW_LOCAL_REPLAY_H
#define FUW_LOCAL_REPLAY_H

#include "local/counters.h"
#include "local/rule_cache.h"
#include "local/space.h"

/* As struct run. */
struct replay {
	uint64_t depth, top;
	uint64_t pc_at; /* from top. Unused where the pc always lies just below sp. */
	void **end;
	int64_t index;
	const _Atomic cache_word *row; /* where the row would end: the guess for this frame is row[index] */
	int64_t row_start;	       /* the index at which the row was joined */
};

enum replay_end { REPLAY_COMPLETE, REPLAY_FULL, REPLAY_STUCK };

ALWAYS_INLINE uint64_t replay_pc(const struct replay *replay)
{
	const uint64_t at = host_machine()->has_link_register ? replay->pc_at : replay->depth - 8;

	return load_word(replay->top + at) & host_pc_mask();
}

/* False when the stack is neither the thread's own nor registered, or there is no room. */
ALWAYS_INLINE bool replay_begin(struct replay *replay, struct self self, const struct entry *entry, void **pcs,
				size_t max)
{
	const uint64_t sp = (uintptr_t)(entry + 1);
	struct span stack = thread_stack(self);
	struct range_view fiber;

	if (UNLIKELY(max - 1 >= largest_room))
		return false;
	if (UNLIKELY(!span_holds(stack, sp))) {
		if (!on_last_fiber(self, sp, &fiber))
			return false;
		stack.high = fiber.end;
	}
	*replay = (struct replay){.depth = sp - stack.high,
				  .top = stack.high,
				  .pc_at = (uintptr_t)&entry->pc - stack.high,
				  .end = pcs + max,
				  .index = -(int64_t)max};
	return true;
}

/* Follows the row while it guesses right, through permanent modules or else through one plugin. */
ALWAYS_INLINE void replay_follow(struct replay *replay, const struct plugin *plugin)
{
	/* One counter, in bytes, serves both arrays. opaque() keeps the compiler from adding others. */
	const uint64_t row = (uintptr_t)replay->row, end = (uintptr_t)replay->end;
	uint64_t at = (uint64_t)replay->index * sizeof(cache_word);

	do {
		const cache_word word =
			atomic_load_explicit((const _Atomic cache_word *)(row + at), memory_order_relaxed);
		const uint64_t drop = (uint64_t)word_drop(word);
		uint64_t pc = word_key(word);

		if (plugin) {
			const uint64_t offset = pc - (plugin->start + plugin->delta);

			if (UNLIKELY(offset >= plugin->size))
				break;
			pc = opaque(offset) + plugin->start;
		}
		if (UNLIKELY(pc != replay_pc(replay)))
			break;
		if (UNLIKELY(!host_subtract_borrows(&replay->depth, drop))) {
			replay->depth = opaque(replay->depth) + drop;
			break;
		}
		if (host_machine()->has_link_register)
			replay->pc_at = replay->depth + (uint64_t)word_ra_offset(word);
		*(void **)(end + at) = (void *)pc;
		at = opaque(at) + sizeof word;
	} while (LIKELY(at));

	const int64_t index = (int64_t)opaque(at) >> 3;

	COUNT_MANY(COUNT_TRACE_FRAMES, index - replay->index);
	replay->index = index;
	replay->depth = opaque(replay->depth);
}

ALWAYS_INLINE _Atomic uint16_t *replay_join(struct replay *replay, struct trace_cache *cache, uint64_t pc)
{
	_Atomic uint16_t *const head = trace_head(cache, pc, replay->top + replay->depth);

	replay->row = trace_row(cache, head) - replay->index;
	replay->row_start = replay->index;
	return head;
}

ALWAYS_INLINE enum replay_end replay_complete(struct replay *replay, uint64_t pc)
{
	replay->end[replay->index++] = (void *)pc;
	COUNT(COUNT_TRACE_FRAMES);
	return REPLAY_COMPLETE;
}

/* Through permanent modules. */
ALWAYS_INLINE enum replay_end replay_rows(struct replay *replay, struct self self)
{
	for (uint64_t pc = replay_pc(replay);;) {
		_Atomic uint16_t *const head = replay_join(replay, trace_cache_to_read(self), pc);

		replay_follow(replay, NULL);
		if (!replay->index)
			return REPLAY_FULL;

		const cache_word word = atomic_load_explicit(&replay->row[replay->index], memory_order_relaxed);

		pc = replay_pc(replay);
		if (word_key(word) == pc)
			return word_is(word, WORD_END) ? replay_complete(replay, pc) : REPLAY_STUCK;
		if (replay->index == replay->row_start || word_key(word) & HOST_SPARE_ADDRESS_BIT)
			return REPLAY_STUCK;
		trace_note_wrong_guess(self, head);
	}
}

/* When the room is used up, a word for the next pc proves that the stack does go on. False proves nothing. */
static inline bool pc_is_frame(uint64_t pc)
{
	return rule_cache_get(&fuw_return_rules, pc) != 0;
}

/*
 * Goes on from where a replay stopped, as far as the caches reach. True when it has stored the outermost frame. Sets
 * run->index; and the rest of the run if there is room left, or if the caller needs the next frame even so.
 */
bool fuw_replay_on(struct replay *replay, const struct entry *entry, size_t max, bool needs_frame, struct run *run);

#endif
