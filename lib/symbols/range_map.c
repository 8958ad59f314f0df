#include "symbols/range_map.h"

#include "symbols/shortage.h"

#include <stdlib.h>
#include <string.h>

enum { MANY_RANGES = 1024, DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS };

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

static void sort_by_digit(struct mapped_range *to, const struct mapped_range *from, size_t count, unsigned shift)
{
	size_t places[DIGITS + 1] = {0};

	for (size_t i = 0; i < count; i++)
		places[(from[i].start >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		places[digit] += places[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[places[(from[i].start >> shift) % DIGITS]++] = from[i];
}

/* A radix sort. With qsort(3) alone, node's symbols took a third of the time of `stack`. False without memory. */
static bool sort_by_start(struct range_map *map)
{
	struct mapped_range *const spare = malloc(map->count * sizeof *spare), *from = map->ranges, *to = spare;
	uint64_t differing = 0;

	if (!spare)
		return false;
	for (size_t i = 0; i < map->count; i++)
		differing |= from[i].start ^ from->start;
	for (unsigned shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
		struct mapped_range *const sorted = to;

		sort_by_digit(sorted, from, map->count, shift);
		to = from;
		from = sorted;
	}
	if (from == spare)
		memcpy(map->ranges, spare, map->count * sizeof *spare);
	free(spare);
	return true;
}

static void sort_ranges(struct range_map *map)
{
	const bool is_by_start = map->count >= MANY_RANGES && sort_by_start(map);

	for (size_t first = 0, end = 0; first < map->count; first = end) {
		while (end < map->count && (!is_by_start || map->ranges[end].start == map->ranges[first].start))
			end++;
		if (end - first > 1)
			qsort(map->ranges + first, end - first, sizeof *map->ranges, compare_ranges);
	}
}

void fuw_range_sort(struct range_map *map, enum range_tie tie)
{
	uint64_t reach = 0;

	for (size_t i = 0; i < map->count; i++)
		map->ranges[i].reach = tie == TIE_HIGHEST_VALUE ? map->ranges[i].value : ~map->ranges[i].value;
	sort_ranges(map);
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
