/*
 * A unit's line table, DWARF 2 to 5. It is not read through libdwarf, which takes ten times as long, and whose 2021
 * version has the wrong file in half of libc's rows: it starts DWARF 5 sequences in file 0 rather than 1. That cannot
 * be mended afterwards, since clang really uses both. perf/symbol_parsers.sh measures this.
 */
#ifndef FUW_SYMBOLS_LINES_H
#define FUW_SYMBOLS_LINES_H

#include "symbols/elf_file.h"
#include "symbols/range_map.h"

struct line_input {
	struct bytes lines, strings, line_strings; /* .debug_line, .debug_str, .debug_line_str */
	uint64_t offset;			   /* of the table in .debug_line */
	const char *build_folder;		   /* DW_AT_comp_dir, or NULL */
	uint64_t first_code;			   /* what starts below this was discarded by the linker */
};

struct line_row {
	uint64_t address;
	uint32_t file, line, column;
	uint32_t rows_left; /* in the first row of a sequence, its length */
};

struct line_name {
	const char *name;
	uint64_t folder;
	char *path; /* put together on first use */
};

struct line_names {
	struct line_name *items;
	size_t count, capacity;
};

struct line_table {
	struct line_row *rows;
	size_t row_count, row_capacity;
	struct range_map sequences; /* to the first row */
	struct line_names folders, files;
};

/* False when it is damaged, or memory runs out. Free it either way. It points into the input's bytes. */
bool fuw_lines_read(struct line_table *table, const struct line_input *input);
void fuw_lines_free(struct line_table *table);

/* Each gives NULL when there is none. */
const struct line_row *fuw_lines_find(const struct line_table *table, uint64_t address);
const char *fuw_lines_path(struct line_table *table, uint64_t file);

#endif
