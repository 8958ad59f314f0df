/* What we need of a debugging information entry, read through libdwarf. */
#ifndef FUW_SYMBOLS_ENTRY_H
#define FUW_SYMBOLS_ENTRY_H

#include "symbols/dwarf_api.h"
#include "symbols/range_list.h"

/* A file that holds entries. */
struct dwarf_source {
	struct elf_file *file;
	struct dwarf_handle *handle;
	Dwarf_Debug debug;
	Dwarf_Error error;	     /* libdwarf frees it with the handle */
	struct dwarf_source *whole;  /* NULL, or the file of which this is one unit */
	struct dwarf_source *shared; /* NULL, or the file that dwz made */
};

struct entry_place {
	struct dwarf_source *source; /* NULL for none */
	uint64_t offset;
};

enum attribute_kind { VALUE_ABSENT, VALUE_PLAIN, VALUE_INDEX, VALUE_LENGTH };

struct entry_value {
	enum attribute_kind kind;
	uint64_t number;
};

struct die_facts {
	struct entry_value low_pc, high_pc, ranges;
	struct entry_value call_file, call_line, call_column;
	struct entry_value line_table, address_base, list_index, split_list_base; /* of a unit */
	struct entry_place origin; /* the abstract instance or the declaration */
	const char *name, *linkage_name, *build_folder, *split_name;
};

/* False when the handle is NULL. */
bool fuw_source_start(struct dwarf_source *source, struct elf_file *file, struct dwarf_handle *handle);

/* Each gives NULL, or an entry for dwarf_dealloc_die(). */
Dwarf_Die fuw_entry_at(struct entry_place place);

/* Steps through the root entries of the units, and gives NULL after the last. *status tells that from damage. */
Dwarf_Die fuw_entry_next_root(struct dwarf_source *source, int *status);

/* These are false when the data is damaged. */
bool fuw_entry_read(struct dwarf_source *source, Dwarf_Die die, struct die_facts *entry);
bool fuw_entry_address(const struct addressing *unit, struct entry_value value, uint64_t *address);
bool fuw_entry_add_ranges(const struct die_facts *entry, const struct addressing *unit, struct range_map *map,
			  uint64_t value);

/* The mangled name, or else the plain one, of the entry or of those that it stems from. NULL without either. */
const char *fuw_entry_name(struct entry_place place);

#endif
