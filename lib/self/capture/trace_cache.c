/*
 * The pool of trace caches. No thread tells us when it ends, so a new thread just takes the next cache in turn. If
 * that one's owner is still there, it notices and moves on, and only then does the pool grow.
 */
#include "self/capture/trace_cache.h"

#include "core/arch/syscall.h"
#include "self/capture/rule_cache.h"

/* The first take no system call. They are few, because mlockall() makes even unused ones resident. */
enum { POOL_STATIC = 2, POOL_SPARE = 8, POOL_MAX = 512 };

/* Threads that only meet in passing need no caches of their own. */
enum { LOSSES_BEFORE_GROWTH = 16 };

static struct trace_cache static_caches[POOL_STATIC];
static struct trace_cache *_Atomic pool[POOL_MAX] = {static_caches};
static _Atomic uint32_t pool_size = 1, pool_limit = POOL_MAX, turn;

void fuw_trace_cache_limit_pool(void)
{
	uint64_t mask[POOL_MAX / 64] = {0};
	uint32_t limit = POOL_SPARE;

	if (RAW_SYSCALL(SYS_sched_getaffinity, 0, sizeof mask, mask) <= 0)
		return;
	for (uint32_t i = 0; i < POOL_MAX; i++)
		limit += 2 * (uint32_t)(mask[i / 64] >> i % 64 & 1);
	POKE(pool_limit, limit < POOL_MAX ? limit : POOL_MAX);
}

static void touch_words(_Atomic cache_word *words, size_t count)
{
	for (size_t i = 0; i < count; i += PROBE_PAGE / sizeof *words) {
		cache_word empty = 0;

		/* A write that changes nothing: captures may be running. */
		atomic_compare_exchange_strong(&words[i], &empty, 0);
	}
}

void fuw_touch_caches(void)
{
	touch_words(fuw_return_words, sizeof fuw_return_words / sizeof *fuw_return_words);
	touch_words(fuw_interrupted_words, sizeof fuw_interrupted_words / sizeof *fuw_interrupted_words);
	touch_words(static_caches->last,
		    (offsetof(struct trace_cache, id_memo) - offsetof(struct trace_cache, last)) / sizeof(cache_word));
}

static struct trace_cache *grow_pool(void)
{
	uint32_t size = atomic_load_explicit(&pool_size, memory_order_relaxed);

	if (size >= atomic_load_explicit(&pool_limit, memory_order_relaxed) ||
	    !atomic_compare_exchange_strong(&pool_size, &size, size + 1))
		return NULL;

	struct trace_cache *const cache = size < POOL_STATIC ? &static_caches[size] : raw_map(sizeof *cache);

	atomic_store_explicit(&pool[size], cache, memory_order_release);
	return cache;
}

struct trace_cache *fuw_trace_cache_take(struct thread *thread)
{
	struct trace_cache *cache = NULL;

	if (atomic_load_explicit(&thread->cache, memory_order_relaxed)) {
		const uint32_t lost = atomic_load_explicit(&thread->caches_lost, memory_order_relaxed) + 1;

		/* Ever more rarely, or a stream of short threads would make one long-lived thread fill the pool. */
		if (lost >= LOSSES_BEFORE_GROWTH && !(lost & (lost - 1)))
			cache = grow_pool();
		atomic_store_explicit(&thread->caches_lost, lost, memory_order_relaxed);
	}
	if (!cache) {
		const uint32_t next = atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed);

		cache = atomic_load_explicit(&pool[next % atomic_load_explicit(&pool_size, memory_order_relaxed)],
					     memory_order_acquire);
	}
	if (!cache)
		cache = static_caches;
	atomic_store_explicit(&cache->owner, thread, memory_order_relaxed);
	atomic_store_explicit(&thread->cache, cache, memory_order_relaxed);
	return cache;
}
