#include "tables/derive/map.h"

#include "common/memory.h"
#include "core/base/hash.h"
#include "tables/derive/v8.h"

#include <stdlib.h>
#include <string.h>

/* Compiled code takes less than one step for each byte. Small files, which vary more, get extra. */
enum { STEPS_PER_BYTE = 2, SPARE_STEPS = 100000, SMALL_CODE = 1 << 20 };

void map_create(struct code_map *map, const struct image *file, const struct code_range *covered, size_t covered_count)
{
	size_t count, capacity = 0;
	struct section *gaps = find_gaps(file, covered, covered_count, &count);

	*map = (struct code_map){.file = file, .shape_count = SHAPE_NO_RULE + 1};
	map->shapes = allocate(map->shape_count, sizeof *map->shapes);
	for (size_t i = 0; i < count; i++) {
		if (padding_length(gaps[i]) == gaps[i].size)
			continue;
		map->gaps = reserve(map->gaps, &capacity, map->gap_count + 1, sizeof *map->gaps);
		map->gaps[map->gap_count++] =
			(struct gap){gaps[i], allocate(gaps[i].size, sizeof(struct cell)), holds_v8_builtins(gaps[i])};
		map->size += gaps[i].size;
	}
	map->budget = (int64_t)(map->size + 2 * (map->size < SMALL_CODE ? map->size : SMALL_CODE)) * STEPS_PER_BYTE +
		      SPARE_STEPS;
	free(gaps);
}

void map_free(struct code_map *map)
{
	for (size_t i = 0; i < map->gap_count; i++)
		free(map->gaps[i].cells);
	free(map->gaps);
	free(map->shapes);
	free(map->functions);
	index_free(&map->shape_index);
}

static bool gap_holds(const struct gap *gap, uint64_t address)
{
	return address - gap->code.address < gap->code.size;
}

static const struct gap *gap_at(struct code_map *map, uint64_t address)
{
	if (map->gap_count && gap_holds(&map->gaps[map->last_gap], address))
		return &map->gaps[map->last_gap];
	for (size_t low = 0, high = map->gap_count; low < high;) {
		const size_t middle = (low + high) / 2;

		if (gap_holds(&map->gaps[middle], address)) {
			map->last_gap = middle;
			return &map->gaps[middle];
		}
		if (address < map->gaps[middle].code.address)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}

struct cell *map_cell(struct code_map *map, uint64_t address)
{
	const struct gap *gap = gap_at(map, address);

	return gap ? &gap->cells[address - gap->code.address] : NULL;
}

struct section map_code(struct code_map *map, uint64_t address)
{
	const struct gap *gap = gap_at(map, address);

	return gap ? bytes_after(gap->code, address - gap->code.address) : (struct section){0};
}

bool map_is_v8(struct code_map *map, uint64_t address)
{
	const struct gap *gap = gap_at(map, address);

	return gap && gap->is_v8;
}

void map_mark(struct code_map *map, uint64_t address, enum cell_flag flag)
{
	struct cell *cell = map_cell(map, address);

	if (!cell || cell->flags & flag)
		return;
	cell->flags |= (uint16_t)flag;
	if (flag == CELL_FUNCTION) {
		map->functions = reserve(map->functions, &map->function_capacity, map->function_count + 1,
					 sizeof *map->functions);
		map->functions[map->function_count++] = address;
	}
}

uint16_t map_shape(struct code_map *map, struct shape shape)
{
	if (shape.rule.kind == RULE_NONE)
		return SHAPE_NO_RULE;

	const uint32_t number = index_intern(&map->shape_index, fuw_hash(&shape, sizeof shape, 0), 0, map->shape_count);

	if (number > UINT16_MAX)
		return SHAPE_NO_RULE;
	if (number == map->shape_count) {
		map->shapes = reserve(map->shapes, &map->shape_capacity, number + 1, sizeof shape);
		map->shapes[map->shape_count++] = shape;
	}
	return memcmp(&map->shapes[number], &shape, sizeof shape) == 0 ? (uint16_t)number : SHAPE_NO_RULE;
}

void map_explain(struct code_map *map, uint64_t address, size_t length, uint16_t shape)
{
	struct cell *cells = map_cell(map, address);

	cells->flags |= CELL_BEGINS;
	for (size_t i = 0; i < length; i++) {
		const uint16_t old = cells[i].shape;

		cells[i].shape =
			!old || rules_equal(map->shapes[old].rule, map->shapes[shape].rule) ? shape : SHAPE_NO_RULE;
	}
}
