/* From the stack of an allocation to the site that holds its figures. */
#ifndef FUW_PRELOAD_HEAP_TRACE_SITES_H
#define FUW_PRELOAD_HEAP_TRACE_SITES_H

#include "preload/heap/trace/allocator.h"
#include "preload/heap/trace/tracer.h"
#include "self/space/private.h"

#pragma GCC visibility push(hidden)

/* What a stack of raw addresses came to, while the same libraries were loaded. */
struct known_site {
	_Alignas(8) uint32_t generation;
	uint32_t site : 24;
	uint32_t stop : 8;
};

enum { KNOWN_IN_PAGE = 512 };

/* A depot of raw stacks, and their sites. It is only a cache: a larger, empty one takes over when it is full. */
struct stack_cache {
	struct fuw_depot *depot;
	size_t depot_bytes;
	void *_Atomic pages[LANE_COUNT]; /* each has a link for every KNOWN_IN_PAGE ids */
};

extern struct stack_cache *_Atomic stack_cache;

uint32_t learn_site(struct stack_cache *cache, uint32_t id, enum fuw_stop stop, const struct entry *entry);

/*
 * The site of the caller's stack in this thread's lane. 0 for what an allocator such as tcmalloc asks of itself, since
 * the search does not look at its variables.
 */
ALWAYS_INLINE uint32_t site_of_caller(const struct entry *entry)
{
	struct stack_cache *const cache = stack_cache;
	enum fuw_stop stop = FUW_STOP_FULL;

	if (UNLIKELY(allocator.is_dedicated) && range_holds(allocator.module, entry->pc))
		return 0;
	if (UNLIKELY(!cache))
		return learn_site(cache, 0, stop, entry);

	const uint32_t id = fuw_private_depot_capture(cache->depot, tracer.depth, entry, &stop);

	/* A table for the module where it stopped may have come since. */
	if (UNLIKELY(stop > FUW_STOP_FULL))
		live_poll_tables();

	void *_Atomic *const pages = cache->pages[this_thread.lane];
	_Atomic struct known_site *const page = LIKELY(pages) ? pages[id / KNOWN_IN_PAGE] : NULL;

	if (LIKELY(page)) {
		/* Pairs with the release in learn_site(). */
		const struct known_site known = atomic_load_explicit(&page[id % KNOWN_IN_PAGE], memory_order_acquire);

		if (LIKELY(known.site >= tracer.first_site) && LIKELY(known.stop == stop) &&
		    LIKELY(known.generation == live_generation))
			return known.site;
	}
	return learn_site(cache, id, stop, entry);
}

/* For a mapping: the site of the frames from that return address on. */
uint32_t site_of_mapping(const void *caller);

#pragma GCC visibility pop

#endif
