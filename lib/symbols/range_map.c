#include "symbols/range_map.h"

#include "symbols/shortage.h"

#include <stdlib.h>

void *fuw_array_grow(void *array, size_t *capacity, size_t count, size_t item_size)
{
	if (count < *capacity)
		return array;

	const size_t room = count ? 2 * count : 4;

	array = room <= SIZE_MAX / item_size ? fuw_checked(realloc(array, room * item_size)) : NULL;
	if (array)
		*capacity = room;
	return array;
}

bool fuw_range_add(struct range_map *map, uint64_t start, uint64_t end, uint64_t value)
{
	if (start >= end)
		return true;

	struct mapped_range *ranges = fuw_array_grow(map->ranges, &map->capacity, map->count, sizeof *ranges);

	if (!ranges)
		return false;
	map->ranges = ranges;
	ranges[map->count++] = (struct mapped_range){start, end, value, 0};
	return true;
}

/* While sorting, reach holds the rank among equal ranges. */
static int compare_ranges(const void *left, const void *right)
{
	const struct mapped_range *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->end != b->end)
		return a->end < b->end ? -1 : 1;
	return (a->reach > b->reach) - (a->reach < b->reach);
}

void fuw_range_sort(struct range_map *map, enum range_tie tie)
{
	uint64_t reach = 0;

	if (!map->count)
		return;
	for (size_t i = 0; i < map->count; i++)
		map->ranges[i].reach = tie == TIE_HIGHEST_VALUE ? map->ranges[i].value : ~map->ranges[i].value;
	qsort(map->ranges, map->count, sizeof *map->ranges, compare_ranges);
	for (size_t i = 0; i < map->count; i++) {
		if (map->ranges[i].end > reach)
			reach = map->ranges[i].end;
		map->ranges[i].reach = reach;
	}
}

const struct mapped_range *fuw_range_find(const struct range_map *map, uint64_t address)
{
	size_t low = 0, high = map->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (map->ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && map->ranges[low].reach > address)
		if (map->ranges[low].end > address)
			return &map->ranges[low];
	return NULL;
}

void fuw_range_clear(struct range_map *map)
{
	free(map->ranges);
	*map = (struct range_map){0};
}
