/* Our own readers of debug data: line tables and range lists, or for an ELF file its sections, links and symbols. */
#include "symbols/debug_file.h"
#include "symbols/lines.h"
#include "symbols/package.h"
#include "symbols/range_list.h"
#include "symbols/symbol_table.h"

#include <stdlib.h>

static void read_lines(struct bytes bytes)
{
	const struct line_input input = {
		.lines = bytes, .strings = bytes, .line_strings = bytes, .build_folder = "/src"};
	struct line_table table;

	if (fuw_lines_read(&table, &input))
		for (size_t i = 0; i < table.row_count; i++) {
			const struct line_row *row = fuw_lines_find(&table, table.rows[i].address);

			if (row && row->address > table.rows[i].address)
				abort();
			fuw_lines_path(&table, table.rows[i].file);
		}
	fuw_lines_free(&table);
}

static void read_ranges(struct bytes bytes)
{
	for (uint16_t version = 4; version <= 5; version++) {
		const struct addressing unit = {bytes, bytes, .version = version, .address_size = 8, .offset_size = 4};
		struct range_map map = {0};

		fuw_add_range_list(&unit, 0, bytes.size % 2, &map, 0);
		fuw_add_unit_ranges(bytes, 0, &map);
		fuw_range_sort(&map, TIE_HIGHEST_VALUE);
		for (size_t i = 0; i < map.count; i++)
			if (!fuw_range_find(&map, map.ranges[i].end - 1))
				abort();
		fuw_range_clear(&map);
	}
}

static void read_file(struct elf_file *file)
{
	const struct debug_search search = {.sysroot = "empty"};
	struct symbol_table table = {.file = file};
	uint64_t address;

	for (size_t i = 0; i < file->section_count; i++)
		if (fuw_elf_contents_size(file, &file->sections[i]) < 1 << 20)
			fuw_elf_contents(file, &file->sections[i]);
		else
			return;
	fuw_symbol_at(&table, file->header.e_entry);
	fuw_symbol_named(&table, "main", 0, &address);
	fuw_symbol_table_free(&table);
	fuw_split_sections(file, 1, &(struct split_sections){0});
	fuw_elf_close(fuw_find_debug_file(&search, file));
	fuw_elf_close(fuw_find_shared_file(&search, file));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct bytes bytes = {data, size};
	struct elf_file *file;

	if (fuw_elf_copy("input", bytes, &file) == 0) {
		read_file(file);
		fuw_elf_close(file);
	} else {
		read_lines(bytes);
		read_ranges(bytes);
	}
	return 0;
}
