#include "symbols/units.h"

#include "symbols/shortage.h"
#include "symbols/split.h"

#include <search.h>
#include <stdlib.h>

/* A handle for one unit spares libdwarf the units before it. Past this many, one handle for all costs less. */
enum { OWN_HANDLE_LIMIT = 64 };

struct unit {
	uint64_t offset; /* in .debug_info; the key */
	struct dwarf_source own_source;
	struct unit_functions functions;
	struct line_table lines;
	const char *missing_file;
	bool is_damaged;
};

struct units {
	struct dwarf_source source, shared;
	struct split_files split;
	struct range_map listed;   /* by .debug_aranges, which clang does not write */
	struct range_map searched; /* by the root entries */
	void *by_offset;	   /* a tsearch(3) tree of the units that were read */
	uint64_t first_code;
	size_t own_handle_count;
	bool is_searched, is_damaged, lacks_shared_file;
};

static uint64_t first_code_of(const struct elf_file *file)
{
	uint64_t first = UINT64_MAX;

	for (size_t i = 0; i < file->section_count; i++) {
		const GElf_Shdr *header = &file->sections[i].header;

		if (header->sh_flags & SHF_EXECINSTR && header->sh_addr < first)
			first = header->sh_addr;
	}
	return first;
}

struct units *fuw_units_open(struct elf_file *file, const struct elf_file *module, const struct debug_search *search)
{
	struct units *units = fuw_checked(calloc(1, sizeof *units));

	if (!units)
		return NULL;
	units->split = (struct split_files){.search = search, .module = module};
	units->first_code = first_code_of(file);
	if (file->header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    !fuw_source_start(&units->source, file, fuw_dwarf_open(file, DWARF_FOR_UNITS))) {
		units->is_searched = units->is_damaged = true;
		return units;
	}

	struct elf_file *shared = fuw_find_shared_file(search, file);

	if (shared) {
		fuw_source_start(&units->shared, shared,
				 fuw_dwarf_open(shared, DWARF_FOR_UNITS)); /* it may hold only strings */
		units->source.shared = &units->shared;
	}
	units->lacks_shared_file = !shared && fuw_needs_shared_file(file);
	fuw_add_unit_ranges(fuw_elf_bytes(file, ".debug_aranges"), units->first_code, &units->listed);
	/* Every unit that had a copy of an inline function claims it. The linker kept the first one's. */
	fuw_range_sort(&units->listed, TIE_LOWEST_VALUE);
	return units;
}

static void free_unit(void *node)
{
	struct unit *unit = node;

	fuw_functions_free(&unit->functions);
	fuw_lines_free(&unit->lines);
	fuw_dwarf_close(unit->own_source.handle);
	free(unit);
}

void fuw_units_close(struct units *units)
{
	if (!units)
		return;
	tdestroy(units->by_offset, free_unit);
	fuw_range_clear(&units->listed);
	fuw_range_clear(&units->searched);
	fuw_split_close(&units->split);
	fuw_dwarf_close(units->source.handle);
	fuw_dwarf_close(units->shared.handle);
	fuw_elf_close(units->shared.file);
	free(units);
}

static bool read_root(struct units *units, struct dwarf_source *source, Dwarf_Die root, struct die_facts *entry,
		      struct addressing *addressing)
{
	*addressing = (struct addressing){.first_code = units->first_code};
	if (!fuw_entry_read(source, root, entry) ||
	    dwarf_get_version_of_die(root, &addressing->version, &addressing->offset_size) != DW_DLV_OK ||
	    dwarf_get_die_address_size(root, &addressing->address_size, &source->error) != DW_DLV_OK)
		return false;
	addressing->lists = fuw_elf_bytes(source->file, addressing->version < 5 ? ".debug_ranges" : ".debug_rnglists");
	addressing->addresses = fuw_bytes_from(fuw_elf_bytes(source->file, ".debug_addr"), entry->address_base.number);
	addressing->list_index = entry->list_index.number;
	return fuw_entry_address(addressing, entry->low_pc, &addressing->base);
}

static void search_roots(struct units *units)
{
	struct addressing addressing;
	struct die_facts entry;
	Dwarf_Off offset, length;
	int status;

	units->is_searched = true;
	for (Dwarf_Die root; (root = fuw_entry_next_root(&units->source, &status));) {
		if (dwarf_die_CU_offset_range(root, &offset, &length, &units->source.error) != DW_DLV_OK ||
		    !read_root(units, &units->source, root, &entry, &addressing) ||
		    !fuw_entry_add_ranges(&entry, &addressing, &units->searched, offset))
			units->is_damaged = true;
		dwarf_dealloc_die(root);
	}
	if (status == DW_DLV_ERROR)
		units->is_damaged = true;
	fuw_range_sort(&units->searched, TIE_LOWEST_VALUE);
}

static bool read_lines(struct units *units, struct unit *unit, const struct die_facts *entry)
{
	struct elf_file *file = units->source.file;
	const struct line_input input = {
		.lines = fuw_elf_bytes(file, ".debug_line"),
		.strings = fuw_elf_bytes(file, ".debug_str"),
		.line_strings = fuw_elf_bytes(file, ".debug_line_str"),
		.offset = entry->line_table.number,
		.build_folder = entry->build_folder,
		.first_code = units->first_code,
	};

	return !entry->line_table.kind || fuw_lines_read(&unit->lines, &input);
}

/* The size of a unit's header, or 0. libdwarf tells it only after reading into all units before. */
static uint64_t header_size(struct bytes info, uint64_t offset)
{
	struct cursor section = cursor_at(info, offset);
	const uint8_t *start = section.at;
	uint8_t offset_size;
	struct cursor unit = cursor_unit(&section, &offset_size);

	if (cursor_unsigned(&unit, 2) >= 5 && cursor_byte(&unit) == DW_UT_skeleton)
		cursor_take(&unit, sizeof(Dwarf_Sig8));
	cursor_take(&unit, 1U + offset_size); /* the size of an address, and where the abbreviations are */
	return unit.failed ? 0 : (uint64_t)(unit.at - start);
}

static struct entry_place find_root(struct units *units, struct unit *unit)
{
	struct dwarf_source *whole = &units->source;
	const uint64_t root = header_size(fuw_elf_bytes(whole->file, ".debug_info"), unit->offset);

	if (!root)
		return (struct entry_place){0};
	if (units->own_handle_count++ >= OWN_HANDLE_LIMIT ||
	    !fuw_source_start(&unit->own_source, whole->file, fuw_dwarf_open_unit(whole->handle, unit->offset)))
		return (struct entry_place){whole, unit->offset + root};
	unit->own_source.whole = whole;
	unit->own_source.shared = whole->shared;
	return (struct entry_place){&unit->own_source, root};
}

static void read_unit(struct units *units, struct unit *unit)
{
	const struct entry_place place = unit->functions.root = find_root(units, unit);
	Dwarf_Die root = place.source ? fuw_entry_at(place) : NULL;
	struct die_facts entry;

	unit->is_damaged = !root || !read_root(units, place.source, root, &entry, &unit->functions.addressing) ||
			   !read_lines(units, unit, &entry);
	if (!unit->is_damaged && entry.split_name && !fuw_split_follow(&units->split, root, &entry, &unit->functions))
		unit->missing_file = entry.split_name;
	if (root)
		dwarf_dealloc_die(root);
}

static int compare_offsets(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static struct unit *unit_at(struct units *units, uint64_t offset)
{
	struct unit *const *known = tfind(&offset, &units->by_offset, compare_offsets);

	if (known)
		return *known;

	struct unit *unit = calloc(1, sizeof *unit);

	if (!unit)
		return NULL;
	unit->offset = offset;
	if (!tsearch(unit, &units->by_offset, compare_offsets)) {
		free(unit);
		return NULL;
	}
	read_unit(units, unit);
	return unit;
}

struct source_place fuw_units_find(struct units *units, uint64_t address, bool is_padding)
{
	const struct mapped_range *range = fuw_range_find(&units->listed, address);

	if (!range && !units->is_searched)
		search_roots(units);
	if (!range)
		range = fuw_range_find(&units->searched, address);
	if (!range)
		return (struct source_place){.loss = units->is_damaged ? LOSS_DAMAGE : LOSS_NONE};

	struct unit *unit = unit_at(units, range->value);
	struct source_place place = {0};

	if (unit && !unit->is_damaged && !fuw_functions_find(&unit->functions, address, is_padding, &place.call))
		unit->is_damaged = true;
	/* A line without its chain of calls could be another function's. */
	if (!unit || unit->is_damaged)
		return (struct source_place){.loss = LOSS_DAMAGE};
	place.lines = &unit->lines;
	place.row = fuw_lines_find(&unit->lines, address);
	place.missing_file = unit->missing_file;
	place.loss = unit->missing_file ? LOSS_SPLIT_FILE : units->lacks_shared_file ? LOSS_SHARED_FILE : LOSS_NONE;
	return place;
}
