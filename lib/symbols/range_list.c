#include "symbols/range_list.h"

#include FUW_DWARF_H

bool fuw_indexed_address(const struct addressing *unit, uint64_t index, uint64_t *address)
{
	struct cursor cursor = cursor_at(unit->addresses, index * unit->address_size);

	*address = cursor_word(&cursor, unit->address_size);
	return !cursor.failed;
}

static uint64_t highest_address(const struct addressing *unit)
{
	return unit->address_size == 4 ? UINT32_MAX : UINT64_MAX;
}

/* For code that they dropped, linkers write 0, 1, -1 or -2. */
static bool was_discarded(const struct addressing *unit, uint64_t address)
{
	return address < unit->first_code || address >= highest_address(unit) - 1;
}

bool fuw_add_code_range(const struct addressing *unit, uint64_t start, uint64_t end, struct range_map *map,
			uint64_t value)
{
	return was_discarded(unit, start) || fuw_range_add(map, start, end, value);
}

static bool add_old_list(const struct addressing *unit, struct cursor *list, struct range_map *map, uint64_t value)
{
	for (uint64_t base = unit->base;;) {
		const uint64_t start = cursor_word(list, unit->address_size),
			       end = cursor_word(list, unit->address_size);

		if (list->failed || (!start && !end))
			return !list->failed;
		if (start == highest_address(unit))
			base = end;
		else if (!fuw_add_code_range(unit, base + start, base + end, map, value))
			return false;
	}
}

static uint64_t read_address(const struct addressing *unit, struct cursor *list, bool is_indexed)
{
	uint64_t address;

	if (!is_indexed)
		return cursor_word(list, unit->address_size);
	return fuw_indexed_address(unit, cursor_uleb(list), &address) ? address : cursor_fail(list);
}

static bool add_list(const struct addressing *unit, struct cursor *list, struct range_map *map, uint64_t value)
{
	uint64_t base = unit->base;

	for (uint8_t kind; (kind = cursor_byte(list)) != DW_RLE_end_of_list;) {
		const bool is_indexed = kind < DW_RLE_offset_pair;
		uint64_t start, end;

		switch (kind) {
		case DW_RLE_base_addressx:
		case DW_RLE_base_address:
			base = read_address(unit, list, is_indexed);
			continue;
		case DW_RLE_offset_pair:
			start = base + cursor_uleb(list);
			end = base + cursor_uleb(list);
			break;
		case DW_RLE_startx_endx:
		case DW_RLE_start_end:
			start = read_address(unit, list, is_indexed);
			end = read_address(unit, list, is_indexed);
			break;
		case DW_RLE_startx_length:
		case DW_RLE_start_length:
			start = read_address(unit, list, is_indexed);
			end = start + cursor_uleb(list);
			break;
		default:
			return false;
		}
		if (!fuw_add_code_range(unit, start, end, map, value))
			return false;
	}
	return !list->failed;
}

bool fuw_add_range_list(const struct addressing *unit, uint64_t where, bool is_index, struct range_map *map,
			uint64_t value)
{
	if (is_index) {
		struct cursor index = cursor_at(unit->lists, unit->list_index + where * unit->offset_size);

		where = unit->list_index + cursor_word(&index, unit->offset_size);
		if (index.failed)
			return false;
	}

	struct cursor list = cursor_at(unit->lists, where);

	return unit->version < 5 ? add_old_list(unit, &list, map, value) : add_list(unit, &list, map, value);
}

void fuw_add_unit_ranges(struct bytes aranges, uint64_t first_code, struct range_map *map)
{
	for (struct cursor section = cursor_at(aranges, 0); cursor_left(&section);) {
		const uint8_t *start_of_set = section.at;
		uint8_t offset_size;
		struct cursor set = cursor_unit(&section, &offset_size);
		const uint64_t version = cursor_unsigned(&set, 2), offset = cursor_word(&set, offset_size);
		const struct addressing unit = {.first_code = first_code, .address_size = cursor_byte(&set)};
		const size_t pair_size = 2 * (size_t)unit.address_size;

		if (cursor_byte(&set) || version != 2 || !pair_size)
			return;
		cursor_take(&set, (pair_size - (size_t)(set.at - start_of_set) % pair_size) % pair_size);
		while (cursor_left(&set)) {
			const uint64_t start = cursor_word(&set, unit.address_size);

			if (!fuw_add_code_range(&unit, start, start + cursor_word(&set, unit.address_size), map,
						offset))
				return;
		}
	}
}
