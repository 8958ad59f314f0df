#include "preload/heap/search/block_index.h"

enum { FEWEST_HINTS = 1 << 15, MOST_HINTS = 1 << 24 };

/* A thread may have been stopped after it had linked a leaf, and before it had counted it. */
enum { UNCOUNTED_LEAVES = 1024 };

struct indexing {
	struct block_index *index;
	struct memory_view *memory;
	leaf_preparer *prepare;
	void *arg;
	size_t capacity, plane;
	uint64_t page_count;
};

static void add_leaf(void *arg, uint64_t key, uint64_t address)
{
	struct indexing *const indexing = arg;
	struct block_index *const index = indexing->index;
	const struct leaf *const stored = memory_keep(indexing->memory, address, sizeof *stored);
	uint32_t end = stored ? LEAF_SLOTS : 0;

	while (end && !slot_starts_block(&stored->slots[end - 1]))
		end--;
	if (!end)
		return;
	if (index->count == indexing->capacity) {
		memory_fail(indexing->memory, SEARCH_NO_MEMORY);
		return;
	}

	struct indexed_leaf *const leaf = &index->leaves[index->count++];

	*leaf = (struct indexed_leaf){key * PAGE_BYTES + indexing->plane * 8, 0, stored->slots, end - 1, NULL};
	leaf->last_end = found_block_range((struct found_block){leaf, leaf->last_slot}).end;
	indexing->page_count += (leaf->last_end - 1) / PAGE_BYTES - key + 1;
	if (leaf->base < index->extent.start || index->count == 1)
		index->extent.start = leaf->base;
	if (leaf->last_end > index->extent.end)
		index->extent.end = leaf->last_end;
	indexing->prepare(indexing->arg, leaf, address);
}

static void add_hints(struct indexed_plane *plane, struct memory_view *memory, uint64_t page_count)
{
	size_t count = FEWEST_HINTS;

	while (count < 2 * page_count && count < MOST_HINTS)
		count *= 2;
	plane->hint_mask = count - 1;
	plane->hints = memory_scratch(memory, count * sizeof *plane->hints);
	for (size_t i = 0; plane->hints && i < plane->count; i++) {
		const uint64_t first = plane->leaves[i].base / PAGE_BYTES;
		const uint64_t next = i + 1 < plane->count ? plane->leaves[i + 1].base / PAGE_BYTES : UINT64_MAX;
		const uint64_t last = (plane->leaves[i].last_end - 1) / PAGE_BYTES;

		for (uint64_t page = first; page <= last && page < next && page - first <= count; page++) {
			uint32_t *const hint = &plane->hints[page & plane->hint_mask];

			*hint = *hint && *hint != i + 1 ? SEVERAL_PAGES : (uint32_t)i + 1;
		}
	}
}

void block_index_build(struct block_index *index, struct memory_view *memory, const struct inventory *inventory,
		       leaf_preparer *prepare, void *arg)
{
	const uint64_t capacity = inventory->leaf_count + UNCOUNTED_LEAVES;
	struct indexing indexing = {index, memory, prepare, arg, capacity < SEVERAL_PAGES ? capacity : 0, 0, 0};

	*index = (struct block_index){.leaves = memory_scratch(memory, indexing.capacity * sizeof *index->leaves)};
	for (; index->leaves && indexing.plane < PLANE_COUNT; indexing.plane++) {
		struct indexed_plane *const plane = &index->planes[indexing.plane];

		plane->leaves = index->leaves + index->count;
		indexing.page_count = 0;
		memory_visit(memory, &inventory->blocks[indexing.plane], add_leaf, &indexing);
		plane->count = (size_t)(index->leaves + index->count - plane->leaves);
		if (plane->count)
			add_hints(plane, memory, indexing.page_count);
	}
}

/* How many leaves start at or below the address. */
static size_t count_below(const struct indexed_plane *plane, uint64_t address, uint32_t hint)
{
	size_t low = 0, high = plane->count;

	if (hint != SEVERAL_PAGES)
		return plane->leaves[hint - 1].base <= address ? hint : hint - 1;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (plane->leaves[middle].base <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct found_block block_index_search(const struct indexed_plane *plane, uint64_t address, uint32_t hint)
{
	for (size_t below = count_below(plane, address, hint); below; below--) {
		struct indexed_leaf *const leaf = &plane->leaves[below - 1];

		if (address < leaf->base || address >= leaf->last_end)
			break;

		const uint64_t own_slot = (address - leaf->base) / SLOT_BYTES;
		uint32_t end = (own_slot < leaf->last_slot ? (uint32_t)own_slot : leaf->last_slot) + 1;

		while (end && !slot_starts_block(&leaf->slots[end - 1]))
			end--;
		if (!end)
			continue;

		const struct found_block found = {leaf, end - 1};

		if (range_holds(found_block_range(found), address))
			return found;
		break;
	}
	return (struct found_block){NULL, 0};
}
