/*
 * The start of a capture from an entry, and for most captures all of it: follows rows of the trace cache in eight
 * instructions a frame. It finds the frame pointer only where a frame needs it, and takes a few frames from the rule
 * cache. To record a row, or for any rarer rule, it hands over to a run.
 */
#ifndef FUW_SELF_CAPTURE_REPLAY_H
#define FUW_SELF_CAPTURE_REPLAY_H

#include "self/capture/counters.h"
#include "self/capture/rule_cache.h"
#include "self/space/space.h"

/* As struct run. */
struct replay {
	uint64_t depth, top;
	uint64_t pc_at; /* from top. Unused where the pc always lies just below sp. */
	void **end;
	int64_t index;
	const _Atomic cache_word *row; /* where the row would end: the guess for this frame is row[index] */
	uint64_t fp_at;		       /* an address, which held the frame pointer at the frame fp_index */
	int64_t fp_index;
	uint32_t mask;
	uint64_t row_depth;
	int64_t row_start; /* the depth and the index at which the row was joined */
};

enum replay_end { REPLAY_COMPLETE, REPLAY_FULL, REPLAY_STUCK };

ALWAYS_INLINE uint64_t replay_pc(const struct replay *replay)
{
	const uint64_t at = host_machine()->has_link_register ? replay->pc_at : replay->depth - 8;

	return load_word(replay->top + at) & host_pc_mask();
}

ALWAYS_INLINE struct replay replay_at_entry(const struct entry *entry, uint64_t top, void **pcs, size_t max)
{
	return (struct replay){.depth = (uintptr_t)(entry + 1) - top,
			       .top = top,
			       .pc_at = (uintptr_t)&entry->pc - top,
			       .end = pcs + max,
			       .index = -(int64_t)max,
			       .fp_at = (uintptr_t)&entry->fp,
			       .fp_index = -(int64_t)max,
			       .mask = trace_mask_for(max)};
}

#ifdef __x86_64__
/*
 * The loop below, for permanent modules. It is up to a third slower when it crosses a cache line, which no compiler
 * can be told to avoid for one loop.
 */
ALWAYS_INLINE uint64_t follow_in_one_line(uint64_t row, uint64_t end, uint64_t at, uint64_t top, uint64_t *depth)
{
	uint64_t word, drop, moved = *depth;

	__asm__ volatile(
		".p2align 6,,42\n"
		"1:	mov (%[row], %[at]), %[word]\n"
		"	movswq %w[word], %[drop]\n"
		"	shr %[shift], %[word]\n"
		"	and %[mask], %[drop]\n"
		"	cmp -8(%[top], %[depth]), %[word]\n"
		"	jne 3f\n"
		"	sub %[drop], %[depth]\n"
		"	jae 2f\n"
		"	mov %[word], (%[end], %[at])\n"
		"	add $8, %[at]\n"
		"	jnz 1b\n"
		"	xor %k[drop], %k[drop]\n"
		"2:	add %[drop], %[depth]\n"
		"3:"
		: [at] "+r"(at), [depth] "+r"(moved), [word] "=&r"(word), [drop] "=&r"(drop)
		: [row] "r"(row), [end] "r"(end), [top] "r"(top), [shift] "i"(WORD_KEY_SHIFT), [mask] "i"(-WORD_SLOTS)
		: "cc", "memory");
	*depth = moved;
	return at;
}
#endif

/* Follows the row while it guesses right, through permanent modules or else through one unloadable. */
ALWAYS_INLINE void replay_follow(struct replay *replay, const struct unloadable *unloadable)
{
	/* One counter, in bytes, serves both arrays. opaque() keeps the compiler from adding others. */
	const struct unloadable in = unloadable ? *unloadable : (struct unloadable){0};
	const uint64_t row = (uintptr_t)replay->row, end = (uintptr_t)replay->end;
	uint64_t at = (uint64_t)replay->index * sizeof(cache_word);

#ifdef __x86_64__
	if (!unloadable)
		at = follow_in_one_line(row, end, at, replay->top, &replay->depth);
	else
#endif
		do {
			const cache_word word =
				atomic_load_explicit((const _Atomic cache_word *)(row + at), memory_order_relaxed);
			const uint64_t drop = (uint64_t)word_drop(word);
			uint64_t pc = word_key(word);

			if (unloadable) {
				const uint64_t offset = pc - (in.start + in.delta);

				if (UNLIKELY(offset >= in.size))
					break;
				pc = opaque(offset) + in.start;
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
			at += sizeof word;
		} while (LIKELY(at));

	const int64_t index = (int64_t)opaque(at) >> 3;

	COUNT_MANY(COUNT_TRACE_FRAMES, index - replay->index);
	replay->index = index;
	replay->depth = opaque(replay->depth);
}

/* Where this frame's row starts, or more than the mask. */
ALWAYS_INLINE uint32_t replay_place(const struct replay *replay, struct trace_cache *cache)
{
	return head_place(trace_head(cache, replay->mask, replay_pc(replay), replay->top + replay->depth));
}

/* Follows the row at that place. Where there is none, the row is an empty one. */
ALWAYS_INLINE void replay_join_at(struct replay *replay, struct trace_cache *cache, uint32_t place)
{
	replay->row_start = replay->index;
	replay->row_depth = replay->depth;
	if (place > replay->mask || !replay->index) {
		replay->row = fuw_no_row - replay->index;
		return;
	}
	replay->row = &cache->ring[place] - replay->index;
	replay_follow(replay, NULL);
}

ALWAYS_INLINE void replay_join(struct replay *replay, struct trace_cache *cache)
{
	replay_join_at(replay, cache, replay_place(replay, cache));
}

ALWAYS_INLINE enum replay_end replay_complete(struct replay *replay, uint64_t pc)
{
	replay->end[replay->index++] = (void *)pc;
	COUNT(COUNT_TRACE_FRAMES);
	return REPLAY_COMPLETE;
}

/* Brings fp_at up to date: looks back for the frame that saved it last. Without unloadables, only along the row. */
ALWAYS_INLINE bool replay_find_fp(struct replay *replay, struct unloadables *unloadables)
{
	uint64_t sp = replay->top + replay->depth;

	for (int64_t index = replay->index; index-- > replay->fp_index;) {
		const uint64_t pc = (uintptr_t)replay->end[index];
		cache_word word = index >= replay->row_start
					  ? atomic_load_explicit(&replay->row[index], memory_order_relaxed)
					  : 0;

		if (word_key(word) != pc)
			word = unloadables ? cached_word(return_rules, unloadables, pc) : 0;
		if (word_is(word, WORD_FRAME_RECORD)) {
			replay->fp_at = sp - 16;
			break;
		}
		if (!word_has_size(word))
			return false;
		if (word_slot(word)) {
			replay->fp_at = sp + (uint64_t)slot_offset(word_slot(word));
			break;
		}
		sp += (uint64_t)word_drop(word);
	}
	replay->fp_index = replay->index;
	return true;
}

/* The frame at pc keeps a frame record, and so may those that follow it in the row. */
ALWAYS_INLINE void replay_frame_records(struct replay *replay, uint64_t pc, struct unloadables *unloadables)
{
	if (!replay_find_fp(replay, unloadables))
		return;

	uint64_t fp_at = replay->fp_at;
	cache_word word;

	do {
		const uint64_t record = load_word(fp_at), record_depth = record - replay->top;

		if (UNLIKELY(record_depth < replay->depth || record_depth >= (uint64_t)-16))
			break;
		replay->end[replay->index++] = (void *)pc;
		replay->depth = record_depth + 16;
		replay->pc_at = record_depth + 8;
		fp_at = record;
		pc = replay_pc(replay);
		word = replay->index ? atomic_load_explicit(&replay->row[replay->index], memory_order_relaxed) : 0;
	} while (word_key(word) == pc && word_is(word, WORD_FRAME_RECORD));
	COUNT_MANY(COUNT_TRACE_FRAMES, replay->index - replay->fp_index);
	replay->fp_at = fp_at;
	replay->fp_index = replay->index;
}

/* One frame from the rule cache, if it has a size. */
ALWAYS_INLINE bool replay_step(struct replay *replay, uint64_t pc, cache_word word)
{
	const uint64_t drop = (uint64_t)word_drop(word);

	if (UNLIKELY(replay->depth >= drop))
		return false;
	replay->depth -= drop;
	if (host_machine()->has_link_register)
		replay->pc_at = replay->depth + (uint64_t)word_ra_offset(word);
	replay->end[replay->index++] = (void *)pc;
	COUNT(COUNT_RULE_CACHE_FRAMES);
	return true;
}

/* The first frame is mostly the same hook. Short rows that start at its caller are right more often. */
ALWAYS_INLINE bool replay_pass_hook(struct replay *replay)
{
	return replay_step(replay, replay_pc(replay), rule_cache_get(return_rules, replay_pc(replay)));
}

/* Joins the first row. False when the stack is neither the thread's own nor registered, or there is no room. */
ALWAYS_INLINE bool replay_begin(struct replay *replay, struct self self, const struct entry *entry, void **pcs,
				size_t max)
{
	const uint64_t sp = (uintptr_t)(entry + 1);
	struct span stack = thread_stack(self);

	if (UNLIKELY(max - 1 >= largest_room))
		return false;
	if (UNLIKELY(!span_holds(stack, sp)) && !on_registered_stack(self, sp, &stack))
		return false;
	*replay = replay_at_entry(entry, stack.high, pcs, max);
	if (max > 1 && max <= FEW_FRAMES)
		replay_pass_hook(replay);
	replay_join(replay, trace_cache_to_read(self));
	return true;
}

ALWAYS_INLINE enum replay_end replay_rows(struct replay *replay, struct self self, struct unloadables *unloadables)
{
	const uint32_t streak = atomic_load_explicit(&self.thread->streak, memory_order_relaxed);
	enum { NO_MISS_YET = -1 };
	int32_t misses_left = NO_MISS_YET;

	atomic_store_explicit(&self.thread->streak, 0, memory_order_relaxed);
	unloadables->count = 0;
	while (replay->index) {
		const uint64_t pc = replay_pc(replay);
		const cache_word word = atomic_load_explicit(&replay->row[replay->index], memory_order_relaxed);
		const struct unloadable *const unloadable =
			word_key(word) == pc ? NULL : unloadable_for_word(unloadables, word, pc);
		struct trace_cache *const cache = trace_cache_to_read(self);

		if (word_key(word) == pc || unloadable) {
			const int64_t first = replay->index;

			if (word_is(word, WORD_END))
				return replay_complete(replay, pc);
			if (word_is(word, WORD_FRAME_RECORD))
				replay_frame_records(replay, pc, unloadables);
			else if (unloadable)
				replay_follow(replay, unloadable);
			if (replay->index == first)
				return REPLAY_STUCK;
			if (replay->index)
				replay_follow(replay, NULL);
			continue;
		}
		if (replay->index != replay->row_start) {
			if (trace_should_drop(self))
				/* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it cannot see the asm store */
				trace_drop(trace_head(cache, replay->mask, (uintptr_t)replay->end[replay->row_start],
						      replay->top + replay->row_depth));
			replay_join(replay, cache);
			continue;
		}
		if (misses_left == NO_MISS_YET)
			misses_left = trace_misses_before_recording(self, streak);
		if (!misses_left-- || !replay_step(replay, pc, cached_word(return_rules, unloadables, pc)))
			return REPLAY_STUCK;

		/* New frames come in stretches. */
		uint32_t place = replay_place(replay, cache);

		for (; place > replay->mask && replay->index && misses_left; misses_left--) {
			const uint64_t next = replay_pc(replay);

			if (!replay_step(replay, next, rule_cache_get(return_rules, next)))
				break;
			place = replay_place(replay, cache);
		}
		replay_join_at(replay, cache, place);
	}
	return REPLAY_FULL;
}

/* When the room is used up, a word for the next pc proves that the stack does go on. False proves nothing. */
static inline bool pc_is_frame(uint64_t pc)
{
	return rule_cache_get(return_rules, pc) != 0;
}

/* Goes on with a run from where a replay stopped. True when that has stored the outermost frame. */
bool fuw_replay_hand_over(struct replay *replay, const struct entry *entry, size_t max, struct unloadables *unloadables,
			  struct run *run);

#endif
