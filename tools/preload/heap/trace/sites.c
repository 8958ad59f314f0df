#include "preload/heap/trace/sites.h"

#include "core/arch/syscall.h"
#include "core/depot/depot.h"
#include "preload/heap/store/blocks.h"

/* Left for the first sites of each generation of children. */
enum { SPARE_SITES = 4096 };

enum { FIRST_DEPOT_BYTES = 256 << 10, LARGE_DEPOT_BYTES = 64 << 20, LAST_DEPOT_BYTES = 1 << 30 };

/* Of a mapping's stack, these many may be ours. */
enum { OWN_FRAMES = 8 };

enum { STACKS_IN_LEAF = 1024 };

struct stack_cache *_Atomic stack_cache;
static void *_Atomic scratches[LANE_COUNT];
static struct sparse latest_sites; /* for each id from live_stack() */

/* Room for one stack. A thread whose lane's is in use maps some for the moment. */
struct scratch {
	void **pcs;
	uint32_t *hints;
	bool is_mapped;
};

static size_t scratch_size(void)
{
	return (tracer.depth + OWN_FRAMES) * (sizeof(void *) + sizeof(uint32_t));
}

static struct scratch take_scratch(void)
{
	const bool is_taken = atomic_exchange(&tracer.process->scratch_is_taken[this_thread.lane], true);
	void **const pcs = is_taken ? raw_map(scratch_size()) : own_reach(&scratches[this_thread.lane], scratch_size());

	return (struct scratch){pcs, pcs ? (uint32_t *)(pcs + tracer.depth + OWN_FRAMES) : NULL, is_taken};
}

static void return_scratch(struct scratch scratch)
{
	if (!scratch.is_mapped)
		atomic_store_explicit(&tracer.process->scratch_is_taken[this_thread.lane], false, memory_order_release);
	else if (scratch.pcs)
		raw_unmap(scratch.pcs, scratch_size());
}

static struct site_key *key_of(uint32_t site)
{
	const uint32_t position = site - tracer.first_site;

	return &tracer_figures()->records[position - position % GROUP_RECORDS].keys[position % GROUP_RECORDS];
}

/* Gives 0 when there is no room. */
static uint32_t add_site(void)
{
	uint32_t site;

	do
		site = tracer.site_end < (1U << SITE_BITS) - SPARE_SITES ? tracer_add_records(1) : 0;
	while (site && site % GROUP_RECORDS == 0);
	return site >> SITE_BITS ? 0 : site;
}

/* Threads that race may add two sites for one key, which the command adds up like those of two lanes. */
static uint32_t find_site(uint32_t stack, enum fuw_stop stop, bool is_mapping)
{
	_Atomic uint32_t *const leaf =
		sparse_reach(&latest_sites, stack / STACKS_IN_LEAF, STACKS_IN_LEAF * sizeof *leaf);
	struct site_key key = {stack % LIVE_MAX_STACKS, stop % 8, is_mapping, this_thread.lane & (LANE_COUNT - 1U), 0};

	if (!leaf || !stack)
		return tracer_overflow_site();

	_Atomic uint32_t *const latest = &leaf[stack % STACKS_IN_LEAF];
	uint32_t site = *latest;

	for (; site > tracer.first_site; site = key_of(site)->next) {
		const struct site_key *const other = key_of(site);

		if (other->lane == key.lane && other->stop == key.stop && other->is_mapping == key.is_mapping)
			return site;
	}
	site = add_site();
	if (!site)
		return tracer_overflow_site();
	key.next = *latest % (1U << SITE_BITS);
	*key_of(site) = key;
	*latest = site;
	return site;
}

/* The old one stays, since other threads may be inside it. */
static void replace_cache(struct stack_cache *full)
{
	atomic_bool *const is_replacing = &tracer.process->is_replacing_cache;
	const size_t old_bytes = full ? full->depot_bytes : 0;
	const size_t bytes = !full ? FIRST_DEPOT_BYTES : old_bytes * (old_bytes < LARGE_DEPOT_BYTES ? 4 : 2);

	if (bytes > LAST_DEPOT_BYTES || atomic_exchange(is_replacing, true))
		return;

	struct stack_cache *const cache = stack_cache == full ? own_allocate(bytes) : NULL;

	if (cache) {
		const size_t head = round_up(sizeof *cache, 64);

		cache->depot = fuw_private_depot_place((char *)cache + head, bytes - head);
		cache->depot_bytes = bytes;
		stack_cache = cache;
	}
	*is_replacing = false;
}

static void remember(struct stack_cache *cache, uint32_t id, struct known_site known)
{
	const size_t page_count = cache->depot->capacity / KNOWN_IN_PAGE + 1;
	void *_Atomic *const pages = own_reach(&cache->pages[this_thread.lane], page_count * sizeof *pages);
	_Atomic struct known_site *const page =
		pages ? own_reach(&pages[id / KNOWN_IN_PAGE], KNOWN_IN_PAGE * sizeof *page) : NULL;

	if (page)
		atomic_store_explicit(&page[id % KNOWN_IN_PAGE], known, memory_order_release);
}

uint32_t learn_site(struct stack_cache *cache, uint32_t id, enum fuw_stop stop, const struct entry *entry)
{
	const uint32_t generation = live_generation;
	const struct scratch scratch = take_scratch();
	uint32_t stack = 0;

	live_poll_tables();
	if (scratch.pcs) {
		const size_t count = id == DEPOT_FULL ? fuw_private_backtrace(scratch.pcs, tracer.depth, entry, &stop)
						      : fuw_depot_get(cache->depot, id, scratch.pcs, tracer.depth);

		stack = live_stack(scratch.pcs, count, scratch.hints);
	}
	return_scratch(scratch);

	const struct known_site known = {generation, find_site(stack, stop, false) % (1U << SITE_BITS), stop % 8};

	if (id == DEPOT_FULL)
		replace_cache(cache);
	else
		remember(cache, id, known);
	return known.site;
}

uint32_t site_of_mapping(const void *caller)
{
	const struct scratch scratch = take_scratch();
	struct fuw_trace trace = {.size = sizeof trace, .pcs = scratch.pcs, .max = tracer.depth + OWN_FRAMES};
	uint32_t stack = 0;

	if (scratch.pcs && fuw_capture(&trace) == 0) {
		size_t first = 0;

		while (first < trace.count && scratch.pcs[first] != caller)
			first++;
		if (trace.count - first > tracer.depth) {
			trace.count = first + tracer.depth;
			trace.stop = FUW_STOP_FULL;
		}
		stack = live_stack(scratch.pcs + first, trace.count - first, scratch.hints);
	}
	return_scratch(scratch);
	return find_site(stack, (enum fuw_stop)trace.stop, true);
}
