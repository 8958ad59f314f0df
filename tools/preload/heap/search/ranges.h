/* A list of ranges in the search's scratch room. Failures go to the memory. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_RANGES_H
#define FUW_PRELOAD_HEAP_SEARCH_RANGES_H

#include "preload/heap/search/memory.h"

struct range_list {
	struct memory_view *memory;
	struct address_range *at;
	size_t count;
};

void range_list_add(struct range_list *list, struct address_range range);

/* Adds the pages of a set from page_set.h, in the order of their addresses. */
void range_list_add_pages(struct range_list *list, const struct sparse *set);

/* By their starts. */
void range_list_sort(struct range_list *list);

#endif
