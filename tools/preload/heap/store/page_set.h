/* A set of pages: a sparse array with a bit for each. Lock-free and signal-safe. */
#ifndef FUW_PRELOAD_HEAP_STORE_PAGE_SET_H
#define FUW_PRELOAD_HEAP_STORE_PAGE_SET_H

#include "preload/heap/store/range.h"
#include "preload/heap/store/sparse.h"

enum { PAGE_SET_LEAF_WORDS = 64, PAGE_SET_LEAF_PAGES = 64 * PAGE_SET_LEAF_WORDS };

struct page_set_leaf {
	_Atomic uint64_t words[PAGE_SET_LEAF_WORDS];
};

/* Each takes every page that the range touches. False when there is no memory. */
bool page_set_add(struct sparse *set, struct address_range range);
void page_set_remove(struct sparse *set, struct address_range range);

#endif
