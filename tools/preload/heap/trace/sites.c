#include "preload/heap/trace/sites.h"

#include "core/depot/depot.h"
#include "preload/common/live.h"
#include "preload/heap/own_memory.h"
#include "preload/heap/trace/allocator.h"
#include "preload/heap/trace/tracer.h"
#include "recording/recording.h"
#include "self/space/private.h"

/* Left for the first site of each generation of children. */
enum { SPARE_SITES = 256 };

/* What a stack of raw addresses came to, while the same libraries were loaded. */
struct known_stack {
	_Alignas(8) uint32_t generation;
	uint32_t site : 24;
	uint32_t stop : 8;
};

struct scratch {
	void *pcs[RECORDING_MAX_DEPTH];
	uint32_t hints[RECORDING_MAX_DEPTH];
};

struct lane_memory {
	struct scratch scratch;
	_Atomic struct known_stack by_depot_id[];
};

static void *_Atomic lane_memories[LANE_COUNT];
static void *_Atomic latest_sites; /* for each id from live_stack() */

static uint32_t name_stack(uint32_t id, struct lane_memory *memory)
{
	atomic_bool *const is_taken = &tracer.process->lanes[this_thread.lane].scratch_is_taken;
	const bool is_private = atomic_exchange_explicit(is_taken, true, memory_order_acquire);
	struct scratch *const scratch = is_private ? own_map(sizeof *scratch) : &memory->scratch;

	if (!scratch)
		return 0;

	const size_t count = fuw_depot_get(tracer.depot, id, scratch->pcs, RECORDING_MAX_DEPTH);
	const uint32_t stack = live_stack(scratch->pcs, count, scratch->hints);

	if (is_private)
		raw_unmap(scratch, sizeof *scratch);
	else
		atomic_store_explicit(is_taken, false, memory_order_release);
	return stack;
}

/* Gives 0 when there is no room. */
static uint32_t add_site(struct site_key key)
{
	uint32_t site = tracer.site_end;

	do
		if (site >= tracer.site_capacity - SPARE_SITES)
			return 0;
	while (!atomic_compare_exchange_weak(&tracer.site_end, &site, site + 1));
	tracer.figures->sites[site].key = key;
	for (uint32_t end = tracer.figures->site_end; end <= site;)
		if (atomic_compare_exchange_weak(&tracer.figures->site_end, &end, site + 1))
			break;
	return site;
}

/* Threads that race may add two sites for one key, which the command adds up like those of two lanes. */
static uint32_t find_site(struct site_key key)
{
	_Atomic uint32_t *const latest = own_map_once(&latest_sites, LIVE_MAX_STACKS * sizeof *latest);
	struct site *const sites = tracer.figures->sites;

	if (!latest || !key.stack)
		return tracer.first_site;

	uint32_t site = latest[key.stack];

	for (; site > tracer.first_site; site = sites[site].next)
		if (sites[site].key.lane == key.lane && sites[site].key.stop == key.stop)
			return site;
	site = add_site(key);
	if (!site)
		return tracer.first_site;
	sites[site].next = latest[key.stack];
	latest[key.stack] = site;
	return site;
}

__attribute__((noinline)) static uint32_t learn_site(uint32_t id, enum fuw_stop stop)
{
	struct lane_memory *const memory = own_map_once(
		&lane_memories[this_thread.lane], sizeof *memory + tracer.depot_capacity * sizeof *memory->by_depot_id);
	const uint32_t generation = live_generation;

	if (!memory)
		return tracer.first_site;

	const struct site_key key = {name_stack(id, memory) % LIVE_MAX_STACKS, stop % 8,
				     this_thread.lane & (LANE_COUNT - 1U)};
	const struct known_stack known = {generation, find_site(key) % (1U << 24), key.stop};

	atomic_store_explicit(&memory->by_depot_id[id], known, memory_order_release);
	return known.site;
}

uint32_t site_of_caller(const struct entry *entry)
{
	if (allocator.is_dedicated && range_holds(allocator.module, entry->pc))
		return 0;

	enum fuw_stop stop;
	const uint32_t id = fuw_private_depot_capture(tracer.depot, tracer.depth, entry, &stop);
	struct lane_memory *const memory = lane_memories[this_thread.lane];

	if (memory) {
		const struct known_stack known = atomic_load_explicit(&memory->by_depot_id[id], memory_order_acquire);

		if (known.site >= tracer.first_site && known.stop == stop && known.generation == live_generation)
			return known.site;
	}
	return learn_site(id, stop);
}
