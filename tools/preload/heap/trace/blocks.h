/*
 * The size and site of each live block, in a sparse array with a slot for each address. Only a block's owner touches
 * its slot, so no lock or atomic operation is needed, and neighbours in the heap are neighbours here.
 */
#ifndef FUW_PRELOAD_HEAP_TRACE_BLOCKS_H
#define FUW_PRELOAD_HEAP_TRACE_BLOCKS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SITE_BITS = 24 };

/* Not bit-fields, which compilers store in halves that the next load must wait for. 0: no block starts here. */
struct block {
	uint64_t bits;
};

static inline struct block block_of(uint32_t site, uint64_t size)
{
	return (struct block){size << SITE_BITS | site};
}

static inline uint32_t block_site(struct block block)
{
	return block.bits % (1U << SITE_BITS);
}

static inline uint64_t block_size(struct block block)
{
	return block.bits >> SITE_BITS;
}

enum {
	LEAF_BITS = 24,
	BRANCH_BITS = 12,
	ADDRESS_BITS = LEAF_BITS + 2 * BRANCH_BITS,
	BRANCH_LINKS = 1 << BRANCH_BITS,
	PLANE_SLOTS = 1 << (LEAF_BITS - 4),
	RUN_SLOTS = 512
};

/* Addresses that are odd multiples of 8 have their own plane, whose pages most allocators never bring into use. */
struct leaf {
	bool run_is_used[2][PLANE_SLOTS / RUN_SLOTS];
	struct block slots[2][PLANE_SLOTS];
};

struct branch {
	void *_Atomic links[BRANCH_LINKS];
};

extern struct branch blocks_root __attribute__((visibility("hidden")));

/* AArch64 ignores the top byte of an address, and some allocators keep a tag there. */
static inline uint64_t without_tag(uint64_t address)
{
#ifdef __aarch64__
	address &= UINT64_MAX >> 8;
#endif
	return address;
}

static inline struct leaf *blocks_leaf(uint64_t address)
{
	if (without_tag(address) >> ADDRESS_BITS || address % 8)
		return NULL;

	const struct branch *const branch = blocks_root.links[(address >> (LEAF_BITS + BRANCH_BITS)) % BRANCH_LINKS];

	return branch ? branch->links[(address >> LEAF_BITS) % BRANCH_LINKS] : NULL;
}

struct leaf *blocks_add_leaf(uint64_t address);

/* Marks the slot as one that blocks_visit() looks at. NULL when there is no memory, or no slot for such an address. */
static inline struct block *blocks_claim(uint64_t address)
{
	struct leaf *leaf = blocks_leaf(address);
	const size_t plane = address / 8 % 2, slot = address / 16 % PLANE_SLOTS;

	if (__builtin_expect(!leaf, 0) && !(leaf = blocks_add_leaf(address)))
		return NULL;
	if (__builtin_expect(!leaf->run_is_used[plane][slot / RUN_SLOTS], 0)) {
		leaf->run_is_used[plane][slot / RUN_SLOTS] = true;
		/* A fresh page that is read before it is written faults twice. */
		leaf->slots[plane][slot] = (struct block){0};
	}
	return &leaf->slots[plane][slot];
}

/* Gives what was there. */
static inline struct block blocks_remove(uint64_t address)
{
	struct leaf *const leaf = blocks_leaf(address);

	if (!leaf)
		return (struct block){0};

	struct block *const slot = &leaf->slots[address / 8 % 2][address / 16 % PLANE_SLOTS];
	const struct block block = *slot;

	*slot = (struct block){0};
	return block;
}

typedef void block_visitor(void *arg, uint64_t address, struct block block);

/* In the order of their addresses. */
void blocks_visit(block_visitor *visit, void *arg);

#endif
