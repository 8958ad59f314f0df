#ifndef FUW_PRELOAD_HEAP_STORE_RANGE_H
#define FUW_PRELOAD_HEAP_STORE_RANGE_H

#include <stdbool.h>
#include <stdint.h>

/* Pages may be larger; this is the smallest that there are. */
enum { PAGE_BYTES = 4096 };

struct address_range {
	uint64_t start, end;
};

static inline bool range_holds(struct address_range range, uint64_t address)
{
	return address - range.start < range.end - range.start;
}

static inline uint64_t round_up(uint64_t number, uint64_t power_of_two)
{
	return (number + power_of_two - 1) & -power_of_two;
}

#endif
