/*
 * symbol_parsers PART FILE [UNIT-ID]: one of the parsers in lib/symbols beside the library call that could take its
 * place, over all of a file. Prints "ours SECONDS theirs SECONDS compared COUNT different COUNT". Needs the libdwarf of
 * 2021.
 */
#include "symbols/entry.h"
#include "symbols/lines.h"
#include "symbols/package.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static struct elf_file *file;
static Dwarf_Debug debug;
static Dwarf_Error error;
static double ours, theirs;
static size_t compared, different;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#define TIMED(sum, ...) ((sum) -= now(), (__VA_ARGS__), (sum) += now())

/* After this, that libdwarf crashes on the handles that lib/symbols makes. */
static void open_theirs(int fd)
{
	if (dwarf_init_b(fd, DW_DLC_READ, DW_GROUPNUMBER_ANY, NULL, NULL, &debug, &error) != DW_DLV_OK)
		exit(1);
}

/* Of the rows at one address, the last is the one that we keep. */
static void compare_rows(const struct line_table *table, Dwarf_Line *rows, Dwarf_Signed count)
{
	for (Dwarf_Signed i = 0; i + 1 < count; i++) {
		Dwarf_Unsigned address, next, number, line;
		Dwarf_Bool is_end;

		dwarf_lineaddr(rows[i], &address, &error);
		dwarf_lineaddr(rows[i + 1], &next, &error);
		dwarf_lineendsequence(rows[i], &is_end, &error);
		dwarf_line_srcfileno(rows[i], &number, &error);
		dwarf_lineno(rows[i], &line, &error);

		const struct line_row *row = is_end || next == address ? NULL : fuw_lines_find(table, address);

		compared += row != NULL;
		different += row && (row->file != number || row->line != line);
	}
}

static void lines(struct dwarf_source *source, Dwarf_Die root, const struct die_facts *entry)
{
	const struct line_input input = {.lines = fuw_elf_bytes(file, ".debug_line"),
					 .strings = fuw_elf_bytes(file, ".debug_str"),
					 .line_strings = fuw_elf_bytes(file, ".debug_line_str"),
					 .offset = entry->line_table.number,
					 .first_code = 4096};
	struct line_table table;
	Dwarf_Line_Context context;
	Dwarf_Unsigned version;
	Dwarf_Signed count;
	Dwarf_Small tables;
	Dwarf_Line *rows;
	int status;

	(void)source;
	TIMED(ours, fuw_lines_read(&table, &input));
	TIMED(theirs, status = dwarf_srclines_b(root, &version, &tables, &context, &error));
	if (status == DW_DLV_OK && dwarf_srclines_from_linecontext(context, &rows, &count, &error) == DW_DLV_OK)
		compare_rows(&table, rows, count);
	if (status == DW_DLV_OK)
		TIMED(theirs, dwarf_srclines_dealloc_b(context));
	TIMED(ours, fuw_lines_free(&table));
}

static void their_ranges(Dwarf_Die die, uint64_t where, struct range_map *map)
{
	Dwarf_Unsigned count = 0, offset, raw[2], start, end;
	Dwarf_Rnglists_Head head = NULL;
	Dwarf_Attribute attribute;
	Dwarf_Half form;
	unsigned size, kind;

	dwarf_attr(die, DW_AT_ranges, &attribute, &error);
	dwarf_whatform(attribute, &form, &error);
	dwarf_rnglists_get_rle_head(attribute, form, where, &head, &count, &offset, &error);
	for (Dwarf_Unsigned i = 0; i < count; i++)
		if (dwarf_get_rnglists_entry_fields_a(head, i, &size, &kind, &raw[0], &raw[1], &(Dwarf_Bool){0}, &start,
						      &end, &error) == DW_DLV_OK &&
		    kind != DW_RLE_end_of_list && kind != DW_RLE_base_address && kind != DW_RLE_base_addressx)
			fuw_range_add(map, start, end, 0);
	if (head)
		dwarf_dealloc_rnglists_head(head);
	dwarf_dealloc_attribute(attribute);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void ranges_under(struct dwarf_source *source, Dwarf_Die die, const struct addressing *unit)
{
	struct range_map our = {0}, their = {0};
	struct die_facts entry;
	Dwarf_Die child, next;

	if (fuw_entry_read(source, die, &entry) && entry.ranges.kind) {
		TIMED(ours, fuw_entry_add_ranges(&entry, unit, &our, 0));
		TIMED(theirs, their_ranges(die, entry.ranges.number, &their));
		compared++;
		different += our.count != their.count ||
			     (our.count && memcmp(our.ranges, their.ranges, our.count * sizeof *our.ranges) != 0);
	}
	fuw_range_clear(&our);
	fuw_range_clear(&their);
	for (int status = dwarf_child(die, &child, &error); status == DW_DLV_OK; child = next) {
		ranges_under(source, child, unit);
		status = dwarf_siblingof_b(debug, child, true, &next, &error);
		dwarf_dealloc_die(child);
	}
}

/* Those of DWARF 5. */
static void ranges(struct dwarf_source *source, Dwarf_Die root, const struct die_facts *entry)
{
	struct addressing unit = {
		.lists = fuw_elf_bytes(file, ".debug_rnglists"),
		.addresses = fuw_bytes_from(fuw_elf_bytes(file, ".debug_addr"), entry->address_base.number),
		.list_index = entry->list_index.number,
		.address_size = 8};

	dwarf_get_version_of_die(root, &unit.version, &unit.offset_size);
	if (unit.version == 5 && fuw_entry_address(&unit, entry->low_pc, &unit.base))
		ranges_under(source, root, &unit);
}

static void for_each_unit(void (*visit)(struct dwarf_source *, Dwarf_Die, const struct die_facts *))
{
	struct dwarf_source source = {.file = file, .debug = debug};
	struct die_facts entry;
	int status;

	for (Dwarf_Die root; (root = fuw_entry_next_root(&source, &status)); dwarf_dealloc_die(root))
		if (fuw_entry_read(&source, root, &entry) && entry.line_table.kind)
			visit(&source, root, &entry);
}

static void unit_ranges(void)
{
	struct range_map map = {0};
	Dwarf_Arange *all;
	Dwarf_Signed count;

	TIMED(ours, fuw_add_unit_ranges(fuw_elf_bytes(file, ".debug_aranges"), 0, &map));
	TIMED(theirs, dwarf_get_aranges(debug, &all, &count, &error));
	compared = map.count;
}

/* The way to the root entry of the unit with that id. */
static void package(int fd, const char *text)
{
	const uint64_t id = strtoull(text, NULL, 0);
	struct split_sections sections;
	struct dwarf_source source;
	Dwarf_Die our = NULL, their = NULL;
	Dwarf_Sig8 signature;
	int status;

	memcpy(&signature, &id, sizeof signature);
	TIMED(ours, our = fuw_split_sections(file, id, &sections) &&
					  fuw_source_start(&source, file, fuw_dwarf_open_split(file, &sections))
				  ? fuw_entry_next_root(&source, &status)
				  : NULL);
	TIMED(theirs, open_theirs(fd), dwarf_die_from_hash_signature(debug, &signature, "cu", &their, &error));
	compared = our != NULL;
	different = !their;
}

/* The way to the root entry of the last unit. */
static void last_unit(void)
{
	const struct bytes info = fuw_elf_bytes(file, ".debug_info");
	struct dwarf_handle *whole = fuw_dwarf_open(file, DWARF_FOR_UNITS);
	struct dwarf_source own, all;
	Dwarf_Die our = NULL, their = NULL;
	Dwarf_Off root = 0;
	uint64_t last = 0;
	uint8_t offset_size;
	int status;

	for (struct cursor units = cursor_at(info, 0); cursor_left(&units); cursor_unit(&units, &offset_size))
		last = (uint64_t)(units.at - info.data);
	TIMED(ours, our = fuw_source_start(&own, file, fuw_dwarf_open_unit(whole, last))
				  ? fuw_entry_next_root(&own, &status)
				  : NULL);
	if (our && dwarf_dieoffset(our, &root, &error) == DW_DLV_OK && fuw_source_start(&all, file, whole))
		TIMED(theirs, their = fuw_entry_at((struct entry_place){&all, last + root}));
	compared = our != NULL;
	different = !their;
}

static void unpacking(int fd)
{
	struct elf_section *section = fuw_elf_section(file, ".debug_info");
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);

	TIMED(ours, compared = fuw_elf_contents(file, section).size);
	TIMED(theirs, different = elf_compress(elf_getscn(elf, (size_t)(section - file->sections)), 0, 0) != 1);
}

int main(int argc, char **argv)
{
	if (argc < 3 || fuw_elf_open(argv[2], &file) != 0)
		return 2;

	const char *part = argv[1];
	const int fd = open(argv[2], O_RDONLY);

	if (strcmp(part, "package") == 0 && argc == 4)
		package(fd, argv[3]);
	else if (strcmp(part, "last-unit") == 0)
		last_unit();
	else if (strcmp(part, "unpacking") == 0)
		unpacking(fd);
	else if (strcmp(part, "units") == 0)
		open_theirs(fd), unit_ranges();
	else
		open_theirs(fd), for_each_unit(strcmp(part, "lines") == 0 ? lines : ranges);
	printf("ours %.6f theirs %.6f compared %zu different %zu\n", ours, theirs, compared, different);
	return 0;
}
