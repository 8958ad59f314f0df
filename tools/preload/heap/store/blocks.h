/*
 * The size and site of each live block. A page in which a block has started gets a leaf, with a slot of 4 bytes for
 * every 16. Only a block's owner touches its slot, so no lock or atomic operation is needed, and neighbours in the heap
 * are neighbours here.
 */
#ifndef FUW_PRELOAD_HEAP_STORE_BLOCKS_H
#define FUW_PRELOAD_HEAP_STORE_BLOCKS_H

#include "preload/heap/store/inventory.h"

struct heap_block {
	uint64_t size;
	uint32_t site; /* 0: there is no block */
};

/*
 * A slot holds the site above a code: 0 where no block starts, or else the size plus 1. A larger block has CODE_LARGE.
 * It covers the next two slots too, and they hold its size above codes of 0.
 */
enum { CODE_BITS = 9, CODE_LARGE = (1 << CODE_BITS) - 1, SITE_BITS = 32 - CODE_BITS };
enum { SLOT_BYTES = 16, LEAF_SLOTS = PAGE_BYTES / SLOT_BYTES, ADDRESS_BITS = 48 };

struct leaf {
	uint32_t slots[LEAF_SLOTS + 2];
};

/* AArch64 ignores the top byte of an address, and some allocators keep a tag there. */
static inline uint64_t without_tag(uint64_t address)
{
#ifdef __aarch64__
	address &= UINT64_MAX >> 8;
#endif
	return address;
}

static inline bool can_have_slot(uint64_t address)
{
	return !(without_tag(address) >> ADDRESS_BITS || address % 8);
}

static inline struct sparse *plane_of(uint64_t address)
{
	return &inventory.blocks[address / 8 % PLANE_COUNT];
}

static inline uint32_t *slot_in(struct leaf *leaf, uint64_t address)
{
	return &leaf->slots[address / SLOT_BYTES % LEAF_SLOTS];
}

static inline bool slot_starts_block(const uint32_t *slot)
{
	return *slot & CODE_LARGE;
}

static inline struct heap_block slot_read(const uint32_t *slot)
{
	const uint32_t code = *slot & CODE_LARGE, site = *slot >> CODE_BITS;

	if (LIKELY(code != CODE_LARGE))
		return code ? (struct heap_block){code - 1, site} : (struct heap_block){0, 0};
	/* Another block starts inside this one only if we missed its free. */
	if (slot_starts_block(slot + 1) || slot_starts_block(slot + 2))
		return (struct heap_block){0, site};
	return (struct heap_block){(uint64_t)(slot[2] >> CODE_BITS) << SITE_BITS | slot[1] >> CODE_BITS, site};
}

static inline void slot_write(uint32_t *slot, struct heap_block block)
{
	if (LIKELY(block.size < CODE_LARGE - 1)) {
		*slot = block.site << CODE_BITS | ((uint32_t)block.size + 1);
		return;
	}
	slot[1] = (uint32_t)block.size << CODE_BITS;
	slot[2] = (uint32_t)(block.size >> SITE_BITS) << CODE_BITS;
	/* The search may stop this thread here. */
	atomic_signal_fence(memory_order_release);
	*slot = block.site << CODE_BITS | CODE_LARGE;
}

/* NULL when no block ever started in its page. */
static inline uint32_t *blocks_slot(uint64_t address)
{
	struct leaf *const leaf =
		LIKELY(can_have_slot(address)) ? sparse_find(plane_of(address), address / PAGE_BYTES) : NULL;

	return LIKELY(leaf) ? slot_in(leaf, address) : NULL;
}

/* Empties the slot, which may be NULL, and gives what was there. */
static inline struct heap_block slot_take(uint32_t *slot)
{
	const struct heap_block block = slot ? slot_read(slot) : (struct heap_block){0, 0};

	if (block.site)
		*slot = 0;
	return block;
}

#endif
