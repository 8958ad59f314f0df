#include "preload/heap/search/ranges.h"

#include "preload/heap/store/page_set.h"

void range_list_add(struct range_list *list, struct address_range range)
{
	if (range.start >= range.end)
		return;
	if (list->count && list->at[list->count - 1].end == range.start) {
		list->at[list->count - 1].end = range.end;
		return;
	}

	struct address_range *const room = memory_grow(list->memory, list->at, list->count, sizeof range);

	if (room) {
		list->at = room;
		list->at[list->count++] = range;
	}
}

static void add_leaf(void *arg, uint64_t key, uint64_t address)
{
	struct range_list *const list = arg;
	const struct page_set_leaf *const leaf = memory_keep(list->memory, address, sizeof *leaf);

	for (uint64_t word = 0; leaf && word < PAGE_SET_LEAF_WORDS; word++) {
		const uint64_t start = (key * PAGE_SET_LEAF_PAGES + word * 64) * PAGE_BYTES, all = leaf->words[word];

		if (all == UINT64_MAX)
			range_list_add(list, (struct address_range){start, start + 64 * PAGE_BYTES});
		for (uint64_t bits = all == UINT64_MAX ? 0 : all; bits; bits &= bits - 1) {
			const uint64_t page = start + (uint64_t)__builtin_ctzll(bits) * PAGE_BYTES;

			range_list_add(list, (struct address_range){page, page + PAGE_BYTES});
		}
	}
}

void range_list_add_pages(struct range_list *list, const struct sparse *set)
{
	memory_visit(list->memory, set, add_leaf, list);
}

/* Shell's method, since qsort() allocates. */
void range_list_sort(struct range_list *list)
{
	for (size_t gap = list->count; gap > 1;) {
		gap = gap / 3 + 1;
		for (size_t i = gap; i < list->count; i++) {
			const struct address_range range = list->at[i];
			size_t place = i;

			for (; place >= gap && list->at[place - gap].start > range.start; place -= gap)
				list->at[place] = list->at[place - gap];
			list->at[place] = range;
		}
	}
}
