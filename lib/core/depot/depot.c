#include "core/depot/depot.h"

#include "core/arch/syscall.h"

enum { SMALLEST_DEPOT = 256 };
_Static_assert(SMALLEST_DEPOT >= sizeof(struct fuw_depot) + (DEPOT_ROOT + 1) * sizeof(struct depot_node),
	       "every depot holds the empty stack");

struct fuw_depot *fuw_private_depot_place(void *memory, size_t bytes)
{
	static _Atomic uint64_t serials;
	struct fuw_depot *const depot = memory;

	if (bytes < SMALLEST_DEPOT)
		return NULL;

	const uint64_t room = (bytes - sizeof *depot) / sizeof *depot->nodes;

	depot->serial = atomic_fetch_add_explicit(&serials, 1, memory_order_relaxed) + 1;
	depot->size = bytes;
	depot->capacity = room < DEPOT_FORK ? room : DEPOT_FORK;
	atomic_init(&depot->taken, DEPOT_ROOT + 1);
	return depot;
}

struct fuw_depot *fuw_depot_create(size_t bytes)
{
	void *const memory = bytes < SMALLEST_DEPOT ? NULL : raw_map(bytes);

	return memory ? fuw_private_depot_place(memory, bytes) : NULL;
}

void fuw_depot_destroy(struct fuw_depot *depot)
{
	if (depot)
		raw_unmap(depot, depot->size);
}

/* A node that nothing links to yet. If the insertion is abandoned or loses a race, that is all that is lost. */
static uint32_t take_node(struct fuw_depot *depot)
{
	const uint64_t id = atomic_fetch_add_explicit(&depot->taken, 1, memory_order_relaxed);

	return id < depot->capacity ? (uint32_t)id : DEPOT_FULL;
}

/* An odd multiplier gives each pc its own path, so no frame lies behind more than 32 forks. */
static inline uint32_t branch_of(uint64_t pc, uint32_t level)
{
	return (uint32_t)(pc * UINT64_C(0x9e3779b97f4a7c15) << level * DEPOT_FORK_BITS >> (64 - DEPOT_FORK_BITS));
}

/* Follows forks, and gives the frame that they lead to, or 0. */
static inline uint32_t descend(struct fuw_depot *depot, uint64_t pc, _Atomic uint32_t **link, uint32_t *level)
{
	uint32_t id;

	/* Pairs with the release in insert(). */
	while ((id = atomic_load_explicit(*link, memory_order_acquire)) & DEPOT_FORK)
		*link = &depot->nodes[id - DEPOT_FORK].fork[branch_of(pc, (*level)++)];
	return id;
}

/* A link goes from 0 to a frame, and from there to a fork with that frame behind it, so a frame is never lost. */
static __attribute__((noinline)) uint32_t insert(struct fuw_depot *depot, uint32_t caller, uint64_t pc)
{
	_Atomic uint32_t *link = &depot->nodes[caller].callees;

	for (uint32_t level = 0;;) {
		uint32_t found = descend(depot, pc, &link, &level);

		if (found && depot->nodes[found].pc == pc)
			return found;

		const uint32_t id = take_node(depot);
		struct depot_node *const node = &depot->nodes[id];

		if (id == DEPOT_FULL)
			return DEPOT_FULL;
		if (found) {
			atomic_store_explicit(&node->fork[branch_of(depot->nodes[found].pc, level)], found,
					      memory_order_relaxed);
		} else {
			node->pc = pc;
			atomic_store_explicit(&node->caller, caller, memory_order_relaxed);
		}
		atomic_compare_exchange_strong_explicit(link, &found, found ? id + DEPOT_FORK : id,
							memory_order_release, memory_order_relaxed);
	}
}

static inline uint32_t extend(struct fuw_depot *depot, uint32_t caller, uint64_t pc)
{
	_Atomic uint32_t *link = &depot->nodes[caller].callees;
	uint32_t level = 0;
	const uint32_t id = descend(depot, pc, &link, &level);

	return id && depot->nodes[id].pc == pc ? id : insert(depot, caller, pc);
}

uint32_t fuw_depot_extend(struct fuw_depot *depot, uint32_t caller, uint64_t pc)
{
	return caller == DEPOT_FULL ? DEPOT_FULL : extend(depot, caller, pc);
}

uint32_t fuw_depot_put(struct fuw_depot *depot, void *const *pcs, size_t count)
{
	uint32_t id = DEPOT_ROOT;

	while (count && id != DEPOT_FULL)
		id = extend(depot, id, (uintptr_t)pcs[--count]);
	return depot_mark_whole(depot, id);
}

static bool is_whole(const struct fuw_depot *depot, uint32_t id)
{
	/* Pairs with the release in depot_mark_whole(). */
	return atomic_load_explicit(&depot->nodes[id].caller, memory_order_acquire) & DEPOT_WHOLE;
}

size_t fuw_depot_get(const struct fuw_depot *depot, uint32_t id, void **pcs, size_t max)
{
	size_t count = 0;

	if (id >= depot->capacity || !is_whole(depot, id))
		return 0;
	for (; id != DEPOT_ROOT && count < max; id = depot_caller(depot, id))
		pcs[count++] = (void *)depot->nodes[id].pc;
	return count;
}

uint32_t fuw_depot_next(const struct fuw_depot *depot, uint32_t after)
{
	const uint32_t end = depot_end(depot);

	for (uint64_t id = (uint64_t)after + 1; id < end; id++)
		if (is_whole(depot, (uint32_t)id))
			return (uint32_t)id;
	return 0;
}

size_t fuw_depot_used(const struct fuw_depot *depot)
{
	return sizeof *depot + depot_end(depot) * sizeof *depot->nodes;
}
