#include "symbols/package.h"

/* The numbers of DWARF 5's table 7.1. In GNU's version 2, the last means something else. */
enum { COLUMN_INFO = 1, COLUMN_ABBREVIATIONS = 3, COLUMN_STRING_OFFSETS = 6, COLUMN_RANGE_LISTS = 8 };

static uint64_t item_at(struct cursor array, uint64_t index, size_t size)
{
	cursor_take(&array, index * size);
	return cursor_word(&array, size);
}

/* The unit's row, from 1, or 0. */
static uint64_t find_row(struct cursor ids, struct cursor rows, uint64_t slot_count, uint64_t id)
{
	const uint64_t mask = slot_count - 1, step = (id >> 32 & mask) | 1;

	for (uint64_t i = 0, slot = id & mask; i < slot_count; i++, slot = (slot + step) & mask) {
		const uint64_t row = item_at(rows, slot, 4);

		if (!row || item_at(ids, slot, 8) == id)
			return row;
	}
	return 0;
}

static struct bytes *section_of_column(struct split_sections *sections, uint64_t column, uint64_t version)
{
	switch (column) {
	case COLUMN_INFO:
		return &sections->info;
	case COLUMN_ABBREVIATIONS:
		return &sections->abbreviations;
	case COLUMN_STRING_OFFSETS:
		return &sections->string_offsets;
	default:
		return column == COLUMN_RANGE_LISTS && version >= 5 ? &sections->range_lists : NULL;
	}
}

static bool narrow_to_unit(struct cursor index, uint64_t id, struct split_sections *sections)
{
	const uint64_t version = cursor_unsigned(&index, 4), column_count = cursor_unsigned(&index, 4);
	const uint64_t row_count = cursor_unsigned(&index, 4), slot_count = cursor_unsigned(&index, 4);
	const struct cursor ids = cursor_take(&index, slot_count * 8), rows = cursor_take(&index, slot_count * 4);
	const struct cursor columns = cursor_take(&index, column_count * 4);
	const struct cursor offsets = cursor_take(&index, row_count * column_count * 4), sizes = index;
	const uint64_t row = index.failed ? 0 : find_row(ids, rows, slot_count, id);

	if (!row || row > row_count)
		return false;
	for (uint64_t i = 0; i < column_count; i++) {
		struct bytes *section = section_of_column(sections, item_at(columns, i, 4), version);
		const uint64_t cell = (row - 1) * column_count + i, size = item_at(sizes, cell, 4);

		if (!section)
			continue;
		*section = fuw_bytes_from(*section, item_at(offsets, cell, 4));
		if (size > section->size)
			return false;
		section->size = size;
	}
	return true;
}

/* With -fdebug-types-section, a .dwo file has one such section for each type before the unit's. */
static struct bytes unit_section(struct elf_file *file)
{
	for (size_t i = 0; i < file->section_count; i++)
		if (strcmp(file->sections[i].name, ".debug_info.dwo") == 0) {
			const struct bytes info = fuw_elf_contents(file, &file->sections[i]);

			if (info.size > 6 && info.data[4] == 5 && info.data[6] == DW_UT_split_compile)
				return info;
		}
	return fuw_elf_bytes(file, ".debug_info.dwo");
}

bool fuw_split_sections(struct elf_file *file, uint64_t id, struct split_sections *sections)
{
	const struct bytes index = fuw_elf_bytes(file, ".debug_cu_index");

	*sections = (struct split_sections){
		.info = unit_section(file),
		.abbreviations = fuw_elf_bytes(file, ".debug_abbrev.dwo"),
		.strings = fuw_elf_bytes(file, ".debug_str.dwo"),
		.string_offsets = fuw_elf_bytes(file, ".debug_str_offsets.dwo"),
		.range_lists = fuw_elf_bytes(file, ".debug_rnglists.dwo"),
	};
	return sections->info.size && (!index.size || narrow_to_unit(cursor_at(index, 0), id, sections));
}
