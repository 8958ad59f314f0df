/* Finds the live block that holds an address, through the tracer's own leaves. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_BLOCK_INDEX_H
#define FUW_PRELOAD_HEAP_SEARCH_BLOCK_INDEX_H

#include "preload/heap/search/memory.h"
#include "preload/heap/store/blocks.h"

/* A leaf that has blocks. */
struct indexed_leaf {
	uint64_t base;	   /* the address of its first slot's block */
	uint64_t last_end; /* of its last block, which alone can reach beyond the page */
	const uint32_t *slots;
	uint32_t last_slot;
	struct marks *marks; /* the graph's; NULL if none of its blocks is to be judged */
};

struct indexed_plane {
	struct indexed_leaf *leaves; /* in the order of their addresses */
	size_t count;
	/* By page number, wrapped: 0, or 1 + the position of the last leaf at or before the page, or SEVERAL_PAGES. */
	uint32_t *hints;
	size_t hint_mask;
};

#define SEVERAL_PAGES UINT32_MAX

struct block_index {
	struct address_range extent;
	struct indexed_leaf *leaves; /* of both planes */
	size_t count;
	struct indexed_plane planes[PLANE_COUNT];
};

struct found_block {
	struct indexed_leaf *leaf; /* NULL: there is none */
	uint32_t slot;
};

/* Calls `prepare` for each leaf, with the leaf's address in the process. Failures go to the memory. */
typedef void leaf_preparer(void *arg, struct indexed_leaf *leaf, uint64_t address);
void block_index_build(struct block_index *index, struct memory_view *memory, const struct inventory *inventory,
		       leaf_preparer *prepare, void *arg);

struct found_block block_index_search(const struct indexed_plane *plane, uint64_t address, uint32_t hint);

static inline struct heap_block found_block_read(struct found_block found)
{
	return slot_read(&found.leaf->slots[found.slot]);
}

/* An empty block has one address too. */
static inline struct address_range found_block_range(struct found_block found)
{
	const uint64_t start = found.leaf->base + (uint64_t)found.slot * SLOT_BYTES,
		       size = found_block_read(found).size;

	return (struct address_range){start, start + (size ? size : 1)};
}

static inline struct found_block block_index_find(const struct block_index *index, uint64_t address)
{
	struct found_block found = {NULL, 0};

	if (!range_holds(index->extent, address))
		return found;
	for (const struct indexed_plane *plane = index->planes; plane < index->planes + PLANE_COUNT && !found.leaf;
	     plane++) {
		const uint32_t hint = plane->count ? plane->hints[address / PAGE_BYTES & plane->hint_mask] : 0;

		if (!hint)
			continue;
		if (hint != SEVERAL_PAGES) {
			struct indexed_leaf *const leaf = &plane->leaves[hint - 1];
			const uint64_t offset = address - leaf->base;

			/* Most pointers are to the start of a block. */
			if (offset < PAGE_BYTES && offset % SLOT_BYTES == 0 &&
			    slot_starts_block(&leaf->slots[offset / SLOT_BYTES]))
				return (struct found_block){leaf, (uint32_t)(offset / SLOT_BYTES)};
		}
		found = block_index_search(plane, address, hint);
	}
	return found;
}

#endif
