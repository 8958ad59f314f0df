/*
 * A thread's trace cache: its last stack, and which stack came after which. All of it is a guess that the fast path
 * checks, so any capture may write any part at any time. Signal-safe and lock-free.
 */
#ifndef FUW_SELF_CAPTURE_TRACE_CACHE_H
#define FUW_SELF_CAPTURE_TRACE_CACHE_H

#include "self/capture/id_memo.h"
#include "self/capture/word.h"
#include "self/space/thread.h"

enum {
	/*
	 * A level is an index into the last stack. Whole stacks end just before LEVELS, so a frame that two of them
	 * share has the same level in both. Words are copied in blocks, for which the levels below BLOCK_WORDS leave
	 * room.
	 */
	LEVELS = 1024,
	BLOCK_WORDS = 8,
	LONGEST_PREDICTION = 127,
	LEVEL_HINTS = 1 << 12,
	RING_WORDS = 48 << 10,
	HEADS = 1 << 15
};

/* Of a stack that was not predicted, until its level is known. */
struct fresh_frame {
	_Atomic cache_word word;
	_Atomic uint64_t hint; /* its place in level_hints */
};

struct trace_cache {
	const struct thread *_Atomic owner; /* only so that two busy threads do not fight over its cache lines */

	/* The last stack. A capture sets these as if its prediction were right, and corrects them if it is not. */
	_Atomic cache_word history; /* a note that names it: see prediction.h */
	_Atomic uint64_t sp;	    /* of its innermost frame */
	_Atomic uint16_t start;	    /* the level of that frame */
	_Atomic uint16_t place;	    /* of its prediction in the ring, or 0 */
	_Atomic uint16_t expected;  /* the place of the prediction that was right after that one */

	/* What a correction needs. */
	_Atomic uint16_t start_before, place_before;
	_Atomic cache_word key;

	_Atomic uint16_t cursor;      /* where the ring is written next */
	_Atomic uint16_t last_missed; /* `place` after the last correction */
	_Atomic uint16_t misses;      /* in a row */
	_Atomic uint16_t all_new;     /* likewise: see takes_a_rest() */
	_Atomic uint32_t draw;
	_Atomic uint64_t end_sp; /* where the last capture on a foreign stack ended */

	/* With room for any block that a torn prediction can name. The last word stays empty, and ends every guess. */
	_Alignas(64) _Atomic cache_word last[BLOCK_WORDS + LEVELS + LONGEST_PREDICTION + 1];
	_Atomic uint16_t level_hints[LEVEL_HINTS]; /* by a hash of a frame's pc and sp */

	struct fresh_frame fresh[2 * LEVELS + 1]; /* by frame; what lies beyond LEVELS is never read */

	struct id_memo id_memo;
	_Atomic uint16_t heads[HEADS];						   /* places in the ring, by key */
	_Alignas(64) _Atomic cache_word ring[LONGEST_PREDICTION + 1 + RING_WORDS]; /* see ring_at() */
};
_Static_assert(sizeof(struct trace_cache) <= 512 << 10, "the manual's limit for a busy thread");

#define PEEK(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define POKE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

struct trace_cache *fuw_trace_cache_take(struct thread *thread);

static inline struct trace_cache *trace_cache_of(struct self self)
{
	struct trace_cache *const cache = PEEK(self.thread->cache);

	return LIKELY(cache && PEEK(cache->owner) == self.thread) ? cache : fuw_trace_cache_take(self.thread);
}

static inline _Atomic cache_word *last_stack_at(struct trace_cache *cache, int64_t level)
{
	return cache->last + BLOCK_WORDS + level;
}

/* For lib/setup: takes the page faults of what a sample uses now, rather than in samples. */
void fuw_touch_caches(void);

/* For lib/setup: only threads that run at the same time need caches of their own. */
void fuw_trace_cache_limit_pool(void);

#endif
