/* Ranges of addresses that do not overlap, in a treap in own memory. A zeroed one is empty. The caller locks. */
#ifndef FUW_PRELOAD_HEAP_STORE_REGIONS_H
#define FUW_PRELOAD_HEAP_STORE_REGIONS_H

#include "preload/heap/store/range.h"

struct region {
	struct address_range range; /* it may be shrunk in place */
	uint32_t site;
	struct region *lower, *higher;
};

struct regions {
	struct region *root, *spare;
};

/* The lowest region that has an address of the range, or NULL. */
struct region *regions_first_in(const struct regions *regions, struct address_range range);

/* The range must be free. False when there is no memory. */
bool regions_add(struct regions *regions, struct address_range range, uint32_t site);
void regions_remove(struct regions *regions, struct region *region);

#endif
