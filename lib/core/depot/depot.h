/*
 * The stack depot's store: a trie of frames, rooted at the outermost one, that only ever grows. A node's index is the
 * id of the stack that ends there. It holds no pointer, so another process can read it. Signal-safe and lock-free.
 */
#ifndef FUW_CORE_DEPOT_DEPOT_H
#define FUW_CORE_DEPOT_DEPOT_H

#include "fastunwind.h"

#include <stdatomic.h>

/* The ids of no stack and of the empty stack. */
enum { DEPOT_FULL = 0, DEPOT_ROOT = 1 };

/* In a node's caller field: somebody was given this id. Without it, the node is only part of deeper stacks. */
#define DEPOT_WHOLE (UINT32_C(1) << 31)

/* In a link: it leads to a fork, not to a frame. */
#define DEPOT_FORK (UINT32_C(1) << 30)

enum { DEPOT_FORK_BITS = 2 };

/* Most frames have one callee. Where there are more, forks lead to them, branching on the bits of a hash of the pc. */
struct depot_node {
	union {
		struct {
			uint64_t pc;
			_Atomic uint32_t caller;
			_Atomic uint32_t callees;
		};
		_Atomic uint32_t fork[1 << DEPOT_FORK_BITS]; /* no link has the bit DEPOT_WHOLE */
	};
};
_Static_assert(sizeof(struct depot_node) == 16, "the manual promises that ids are below bytes / 16");

struct fuw_depot {
	uint64_t serial;
	uint64_t size;
	uint64_t capacity;
	_Alignas(64) _Atomic uint64_t taken; /* passes the capacity once the depot is full */
	_Alignas(64) struct depot_node nodes[];
};

/* Never 0, and never that of another depot, even one that had the same address. */
static inline uint64_t depot_serial(const struct fuw_depot *depot)
{
	return depot->serial;
}

/* One more than the highest id so far. */
static inline uint32_t depot_end(const struct fuw_depot *depot)
{
	const uint64_t taken = atomic_load_explicit(&depot->taken, memory_order_relaxed);

	return (uint32_t)(taken < depot->capacity ? taken : depot->capacity);
}

/* The id of the same stack without its innermost frame. Always lower than id; DEPOT_FULL for the root. */
static inline uint32_t depot_caller(const struct fuw_depot *depot, uint32_t id)
{
	return atomic_load_explicit(&depot->nodes[id].caller, memory_order_relaxed) & ~DEPOT_WHOLE;
}

/* The id of the stack `caller` with pc as a new innermost frame. DEPOT_FULL, if it is given or room runs out. */
uint32_t fuw_depot_extend(struct fuw_depot *depot, uint32_t caller, uint64_t pc);

/* Makes a stack one that can be listed and read. Gives its id, which may be DEPOT_FULL. */
static inline uint32_t depot_mark_whole(struct fuw_depot *depot, uint32_t id)
{
	_Atomic uint32_t *const caller = &depot->nodes[id].caller;

	/* Looking first keeps the line shared between cores. Pairs with the acquire in is_whole(). */
	if (id != DEPOT_FULL && !(atomic_load_explicit(caller, memory_order_relaxed) & DEPOT_WHOLE))
		atomic_fetch_or_explicit(caller, DEPOT_WHOLE, memory_order_release);
	return id;
}

/* For our other libraries: a depot in the caller's zeroed memory, aligned to 64 bytes. NULL if it is too small. */
FUW_API struct fuw_depot *fuw_private_depot_place(void *memory, size_t bytes);

#endif
