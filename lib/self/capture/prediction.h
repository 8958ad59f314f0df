/*
 * Programs repeat sequences of stacks, and each differs from the one before in a few inner frames. A prediction holds
 * those frames' words. It is found by the history, which names the last stack, and by how far sp has moved.
 * Signal-safe.
 *
 * In the ring, a prediction's words come first and its notes follow; its place is that of the first note. A note has 48
 * bits and lies where a word's key does, so one that is taken for a word says nothing.
 */
#ifndef FUW_SELF_CAPTURE_PREDICTION_H
#define FUW_SELF_CAPTURE_PREDICTION_H

#include "self/capture/trace_cache.h"

enum note {
	NOTE_KEY,     /* the history before, and a tag for the capture */
	NOTE_HISTORY, /* the history after */
	NOTE_SHAPE,   /* the next place in 16 bits, the shift in 16, the length in 16 */
	NOTE_PROOF    /* only with HISTORY_IS_ID: a checksum of the frames, the id and the depot */
};

/*
 * A history is a name for a stack, then these flags, then how often it has just repeated. The name is the stack's id,
 * or a hash of its inner frames alone, so that what was learnt under one caller serves under others. 0 names nothing.
 */
enum { HISTORY_NAME_BITS = 30, HISTORY_REPEATS_SHIFT = 32, HISTORY_MOST_REPEATS = 3, HISTORY_BITS = 34 };
#define HISTORY_IS_ID (UINT32_C(1) << 30)
#define HISTORY_IS_WHOLE_ID (UINT32_C(3) << 30) /* of a stack that reaches the outermost frame */

enum { TAG_SHIFT = WORD_KEY_SHIFT + HISTORY_BITS, LAST_PLACE = RING_WORDS - NOTE_PROOF - 1 };

/* Below place 0 there is room for the longest prediction, so blocks can be read backwards from any place. */
static inline _Atomic cache_word *ring_at(struct trace_cache *cache, uint64_t place)
{
	return cache->ring + LONGEST_PREDICTION + 1 + place;
}

/* Each word of a pair moves whole. Arm promises that, and every x86-64 processor does it. */
typedef uint64_t word_pair __attribute__((vector_size(16), aligned(8), may_alias));

/* Gives the place of the prediction that has this key, or 0. From now on it is the one expected here. */
uint64_t fuw_prediction_find(struct trace_cache *cache, cache_word key);

/*
 * Looks for a prediction, and lays its words over the last stack. Gives the level of its innermost frame, or -1.
 * Captures are told apart by how far sp has moved since the last one, and by their `kind`.
 */
ALWAYS_INLINE int64_t predict(struct trace_cache *cache, uint64_t sp, uint64_t kind)
{
	const cache_word key = PEEK(cache->history) + (((sp - PEEK(cache->sp)) / 16 + kind) << TAG_SHIFT);
	const uint64_t start_before = PEEK(cache->start);
	uint64_t place = PEEK(cache->expected);

	POKE(cache->sp, sp);
	POKE(cache->key, key);
	POKE(cache->start_before, (uint16_t)start_before);
	POKE(cache->place_before, PEEK(cache->place));
	if (place > LAST_PLACE || PEEK(*ring_at(cache, place)) != key) {
		place = fuw_prediction_find(cache, key);
		if (!place)
			return -1;
	}

	const _Atomic cache_word *from = ring_at(cache, place);
	const cache_word history = PEEK(from[NOTE_HISTORY]), shape = PEEK(from[NOTE_SHAPE]);
	const uint64_t start = (start_before + (shape >> 32)) % LEVELS, next = shape >> 48;
	_Atomic cache_word *const first = last_stack_at(cache, (int64_t)start);
	_Atomic cache_word *to = first + (shape >> 16 & LONGEST_PREDICTION);

	/* Whatever else a block brings lands below the innermost frame. Most lengths then need no branch. */
	do {
		from -= BLOCK_WORDS;
		to -= BLOCK_WORDS;
#pragma GCC unroll 4
		for (size_t i = 0; i < BLOCK_WORDS / 2; i++)
			((volatile word_pair *)to)[i] = ((const volatile word_pair *)from)[i];
	} while (to > first);
	POKE(cache->history, history);
	POKE(cache->start, (uint16_t)start);
	POKE(cache->place, (uint16_t)place);
	POKE(cache->expected, (uint16_t)next);
	__builtin_prefetch((const void *)((uintptr_t)ring_at(cache, 0) + 8 * next + 16));
	__builtin_prefetch((const void *)((uintptr_t)ring_at(cache, 0) + 8 * next - 48));
	return (int64_t)start;
}

/* The next capture predicts nothing, and teaches nothing. */
static inline void forget_history(struct trace_cache *cache)
{
	POKE(cache->history, 0);
	POKE(cache->expected, LAST_PLACE + 1);
}

/* How many words the capture's prediction has. */
static inline uint16_t predicted_length(struct trace_cache *cache)
{
	return PEEK(ring_at(cache, PEEK(cache->place))[NOTE_SHAPE]) >> 16 & LONGEST_PREDICTION;
}

/* What a right prediction would have held: the last stack's words from `start` on. */
struct lesson {
	uint16_t start, length;
	bool is_all_new; /* it shares next to nothing with the stack before */
};

/* While every stack is all new, looking for the last one and keeping it double the cost. Then most captures do neither.
 */
enum { ALL_NEW_BEFORE_REST = 64, ALL_NEW_PERIOD = 1024 };

static inline bool takes_a_rest(struct trace_cache *cache)
{
	const uint32_t all_new = PEEK(cache->all_new);

	if (LIKELY(all_new < ALL_NEW_BEFORE_REST))
		return false;
	POKE(cache->all_new, (uint16_t)((all_new + 1) % ALL_NEW_PERIOD));
	return true;
}

/* There was no right prediction, and the last stack is now this capture's. `name` has the history's flags too. */
void fuw_prediction_correct(struct trace_cache *cache, struct lesson lesson, uint32_t name, uint64_t proof);

/* Pairs of frames are multiplied into 128 bits, each with keys of its own, so that order matters. */
static inline uint64_t frames_checksum(void *const *pcs, size_t count)
{
	uint64_t sum = count, key = 0;

	for (void *const *inner = pcs, *const *outer = pcs + count; inner < outer;) {
		key += UINT64_C(0x9e3779b97f4a7c15);

		const __uint128_t product = (__uint128_t)((uintptr_t)*inner++ ^ key) * ((uintptr_t) * --outer - key);

		sum += (uint64_t)product ^ (uint64_t)(product >> 64);
	}
	return sum;
}

#endif
