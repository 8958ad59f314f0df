/* Address ranges, which may overlap, each with a value; and the growing arrays that hold them. */
#ifndef FUW_SYMBOLS_RANGE_MAP_H
#define FUW_SYMBOLS_RANGE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mapped_range {
	uint64_t start, end;
	uint64_t value;
	uint64_t reach; /* once sorted: the highest end up to here */
};

struct range_map {
	struct mapped_range *ranges;
	size_t count, capacity;
};

/* Gives the array, perhaps moved, with room for item number `count`. NULL leaves it as it was. */
void *fuw_array_grow(void *array, size_t *capacity, size_t count, size_t item_size);

/* Empty ranges are dropped. False when out of memory. */
bool fuw_range_add(struct range_map *map, uint64_t start, uint64_t end, uint64_t value);

/* Which of two equal ranges is found. */
enum range_tie { TIE_HIGHEST_VALUE, TIE_LOWEST_VALUE };

void fuw_range_sort(struct range_map *map, enum range_tie tie);

/* In a sorted map: of the ranges that hold the address, the one that starts last, and then the longest. */
const struct mapped_range *fuw_range_find(const struct range_map *map, uint64_t address);

void fuw_range_clear(struct range_map *map);

#endif
