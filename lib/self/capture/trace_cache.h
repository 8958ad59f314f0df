/*
 * Level 1: the stacks that a thread has had lately, as rows of cache words in a ring, found by any frame's pc and sp.
 *
 * A row is a guess at the next frames. Following it takes one addition a frame, so the loads that check the guess do
 * not wait for each other. Signal-safe and lock-free.
 */
#ifndef FUW_SELF_CAPTURE_TRACE_CACHE_H
#define FUW_SELF_CAPTURE_TRACE_CACHE_H

#include "self/capture/counters.h"
#include "self/capture/id_memo.h"
#include "self/capture/word.h"
#include "self/space/thread.h"

/*
 * The ring has as many words as there are heads. A cache line that has gone cold costs more than the frames that it
 * saves, so whole stacks use only the start of both. Captures of a few frames, whose rows are a line or two, use all.
 */
enum { TRACE_PLACES = 1 << 14, TRACE_PLACES_FOR_WHOLE = 1 << 11, FEW_FRAMES = 16 };

/* One in so many wrong guesses drops its row; one in so many of a capture's first misses starts a recording. */
enum { WRONG_GUESSES_PER_DROP = 32, MISSES_PER_RECORDING = 8, MISSES_THAT_COUNT = 4 };
enum { LONG_STREAK = 16, MISSES_PER_RECORDING_IN_STREAK = 32 };

struct trace_cache {
	const struct thread *_Atomic owner; /* only so that two busy threads do not fight over its cache lines */
	_Atomic uint32_t cursor;
	struct id_memo id_memo;
	_Alignas(64) _Atomic uint16_t heads[TRACE_PLACES]; /* places in the ring */
	_Atomic cache_word ring[TRACE_PLACES + 1];	   /* the last stays empty, and ends every row */
};

/* One empty word. */
extern HIDDEN const _Atomic cache_word fuw_no_row[1];

/* A thread reads this one until it has something to record. */
extern HIDDEN struct trace_cache fuw_first_trace_cache;

static inline struct trace_cache *trace_cache_to_read(struct self self)
{
	struct trace_cache *const cache = atomic_load_explicit(&self.thread->cache, memory_order_relaxed);

	return cache ? cache : &fuw_first_trace_cache;
}

/* For lib/setup: takes the page faults of the rule caches and the first trace cache now, rather than in samples. */
void fuw_touch_caches(void);

/* For lib/setup: only threads that run at the same time need caches of their own. */
void fuw_trace_cache_limit_pool(void);

struct trace_cache *fuw_trace_cache_take(struct thread *thread);

static inline struct trace_cache *trace_cache_to_write(struct self self)
{
	struct trace_cache *const cache = atomic_load_explicit(&self.thread->cache, memory_order_relaxed);

	if (LIKELY(cache && atomic_load_explicit(&cache->owner, memory_order_relaxed) == self.thread))
		return cache;
	return fuw_trace_cache_take(self.thread);
}

/* Where the place of a frame's row is kept. The tag spares most misses a look at the ring, which may be cold. */
struct head {
	_Atomic uint16_t *entry;
	uint32_t tag;
};

/* The highest place that a capture uses. */
static inline uint32_t trace_mask_for(size_t max)
{
	return (max <= FEW_FRAMES ? TRACE_PLACES : TRACE_PLACES_FOR_WHOLE) - 1;
}

static inline struct head trace_head(struct trace_cache *cache, uint32_t mask, uint64_t pc, uint64_t sp)
{
	const uint64_t hash = (pc + (sp << 20)) * UINT64_C(0x9e3779b97f4a7c15);

	return (struct head){&cache->heads[hash >> 50 & mask], (uint16_t)(hash >> 32) & ~mask};
}

/* Where the frame's row starts, or more than the mask. */
static inline uint32_t head_place(struct head head)
{
	return atomic_load_explicit(head.entry, memory_order_relaxed) ^ head.tag;
}

/* A number below the limit. The golden ratio keeps in step with no loop of the host's. */
static inline uint32_t draw_below(struct self self, uint32_t limit)
{
	const uint32_t draw = atomic_load_explicit(&self.thread->draw, memory_order_relaxed);

	atomic_store_explicit(&self.thread->draw, draw + 0x9e3779b9u, memory_order_relaxed);
	return (uint32_t)((uint64_t)draw * limit >> 32);
}

static inline bool one_in(struct self self, uint32_t calls)
{
	return UNLIKELY(draw_below(self, calls) == 0);
}

/* A row that keeps guessing wrong is dropped now and then, so that the commoner callers get their turn. */
static inline bool trace_should_drop(struct self self)
{
	COUNT(COUNT_OTHER_CALLER);
	return one_in(self, WRONG_GUESSES_PER_DROP);
}

static inline void trace_drop(struct head head)
{
	atomic_store_explicit(head.entry, (uint16_t)head.tag ^ 0x8000, memory_order_relaxed);
}

/*
 * Most new stacks never come again, so only some are recorded: one that does, or is all new, soon gets its turn. While
 * every capture misses, recording is not paying for itself, and hardly any are.
 */
static inline int32_t trace_misses_before_recording(struct self self, uint32_t streak)
{
	const bool pays = streak < LONG_STREAK;
	const uint32_t misses = draw_below(self, pays ? MISSES_PER_RECORDING : MISSES_PER_RECORDING_IN_STREAK);

	atomic_store_explicit(&self.thread->streak, streak + 1, memory_order_relaxed);
	COUNT(COUNT_NO_TRACE);
	return (int32_t)choose(misses < (pays ? MISSES_THAT_COUNT : 1), misses, INT32_MAX);
}

#endif
