/*
 * Level 1: the stacks that a thread has had lately, as rows of cache words in a ring, found by any frame's pc and sp.
 *
 * A row is a guess at the next frames. Following it takes one addition a frame, so the loads that check the guess do
 * not wait for each other. Signal-safe and lock-free.
 */
#ifndef FUW_LOCAL_TRACE_CACHE_H
#define FUW_LOCAL_TRACE_CACHE_H

#include "local/counters.h"
#include "local/thread.h"
#include "local/word.h"

#ifndef RING_BITS
#define RING_BITS 14
#endif
#ifndef HEAD_BITS
#define HEAD_BITS 13
#endif
#ifndef WRONG_GUESSES
#define WRONG_GUESSES 32
#endif
#ifndef MISSES
#define MISSES 1
#endif
enum { RING_WORDS = 1 << RING_BITS, ID_MEMO_FRAMES = 250 };

/* The last stack that was given an id; see depot_capture.c. */
struct id_memo {
	_Atomic uint64_t writes, depot;
	_Atomic uint64_t pcs[ID_MEMO_FRAMES], ids[ID_MEMO_FRAMES]; /* outermost first */
};

struct trace_cache {
	const struct thread *_Atomic owner; /* only so that two busy threads do not fight over its cache lines */
	_Atomic uint32_t cursor;
	struct id_memo id_memo;
	_Alignas(64) _Atomic uint16_t heads[1 << HEAD_BITS]; /* places in the ring */
	_Atomic cache_word ring[RING_WORDS + 1];	     /* the last stays empty, and ends every row */
};

/* A thread reads this one until it has something to record. */
extern HIDDEN struct trace_cache fuw_first_trace_cache;

static inline struct trace_cache *trace_cache_to_read(struct self self)
{
	struct trace_cache *const cache = atomic_load_explicit(&self.thread->cache, memory_order_relaxed);

	return cache ? cache : &fuw_first_trace_cache;
}

struct trace_cache *fuw_trace_cache_take(struct thread *thread);

static inline struct trace_cache *trace_cache_to_write(struct self self)
{
	struct trace_cache *const cache = atomic_load_explicit(&self.thread->cache, memory_order_relaxed);

	if (LIKELY(cache && atomic_load_explicit(&cache->owner, memory_order_relaxed) == self.thread))
		return cache;
	return fuw_trace_cache_take(self.thread);
}

static inline _Atomic uint16_t *trace_head(struct trace_cache *cache, uint64_t pc, uint64_t sp)
{
	return &cache->heads[(pc + (sp << 20)) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HEAD_BITS)];
}

static inline const _Atomic cache_word *trace_row(struct trace_cache *cache, _Atomic uint16_t *head)
{
	return &cache->ring[atomic_load_explicit(head, memory_order_relaxed)];
}

/* A row that keeps guessing wrong is dropped now and then, so that the commoner callers get their turn. */
static inline void trace_note_wrong_guess(struct self self, _Atomic uint16_t *head)
{
	const uint32_t count = atomic_load_explicit(&self.thread->wrong_guesses, memory_order_relaxed) + 1;

	COUNT(COUNT_OTHER_CALLER);
	atomic_store_explicit(&self.thread->wrong_guesses, count, memory_order_relaxed);
	if (UNLIKELY(count % WRONG_GUESSES == 0))
		atomic_store_explicit(head, RING_WORDS, memory_order_relaxed);
}

#endif
