#include "preload/heap/store/page_set.h"

/* Those of the pages from `page` to `end` that lie in the word of the first. */
static uint64_t bits_of(uint64_t page, uint64_t end)
{
	return (end - page < 64 ? (UINT64_C(1) << (end - page)) - 1 : UINT64_MAX) << page % 64;
}

bool page_set_add(struct sparse *set, struct address_range range)
{
	const uint64_t end = round_up(range.end, PAGE_BYTES) / PAGE_BYTES;

	for (uint64_t page = range.start / PAGE_BYTES; page < end; page = (page | 63) + 1) {
		struct page_set_leaf *const leaf = sparse_reach(set, page / PAGE_SET_LEAF_PAGES, sizeof *leaf);

		if (!leaf)
			return false;
		if (~leaf->words[page / 64 % PAGE_SET_LEAF_WORDS] & bits_of(page, end))
			leaf->words[page / 64 % PAGE_SET_LEAF_WORDS] |= bits_of(page, end);
	}
	return true;
}

void page_set_remove(struct sparse *set, struct address_range range)
{
	const uint64_t end = round_up(range.end, PAGE_BYTES) / PAGE_BYTES;

	for (uint64_t page = range.start / PAGE_BYTES; page < end; page = (page | 63) + 1) {
		struct page_set_leaf *const leaf = sparse_find(set, page / PAGE_SET_LEAF_PAGES);

		if (!leaf)
			page |= PAGE_SET_LEAF_PAGES - 1;
		else if (leaf->words[page / 64 % PAGE_SET_LEAF_WORDS] & bits_of(page, end))
			leaf->words[page / 64 % PAGE_SET_LEAF_WORDS] &= ~bits_of(page, end);
	}
}
