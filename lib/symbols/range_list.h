/*
 * The range lists of DWARF 4 and 5, and .debug_aranges. libdwarf takes ten times as long for libc's lists. For its
 * .debug_aranges it takes longer than all the rest of a first answer. perf/symbol_parsers.sh measures this.
 */
#ifndef FUW_SYMBOLS_RANGE_LIST_H
#define FUW_SYMBOLS_RANGE_LIST_H

#include "symbols/elf_file.h"
#include "symbols/range_map.h"

/* How one unit writes addresses. */
struct addressing {
	struct bytes lists;	/* .debug_ranges or .debug_rnglists, from where the unit's offsets count */
	struct bytes addresses; /* .debug_addr, from the unit's first entry */
	uint64_t list_index;	/* where in lists the offsets for DW_FORM_rnglistx are */
	uint64_t base;		/* the unit's DW_AT_low_pc */
	uint64_t first_code;	/* what starts below this was discarded by the linker */
	uint16_t version, address_size, offset_size;
};

/* Each is false when the data is damaged, or memory runs out. */
bool fuw_indexed_address(const struct addressing *unit, uint64_t index, uint64_t *address);
bool fuw_add_code_range(const struct addressing *unit, uint64_t start, uint64_t end, struct range_map *map,
			uint64_t value);
bool fuw_add_range_list(const struct addressing *unit, uint64_t where, bool is_index, struct range_map *map,
			uint64_t value);

/* Maps the code in .debug_aranges to the offsets of its units, up to the first damage. */
void fuw_add_unit_ranges(struct bytes aranges, uint64_t first_code, struct range_map *map);

#endif
