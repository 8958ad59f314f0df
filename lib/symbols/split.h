/* Split DWARF: leads from a skeleton unit to the full one in a .dwo or .dwp file. */
#ifndef FUW_SYMBOLS_SPLIT_H
#define FUW_SYMBOLS_SPLIT_H

#include "symbols/debug_file.h"
#include "symbols/functions.h"

struct split_file;

struct split_files {
	const struct debug_search *search;
	const struct elf_file *module;
	struct split_file *newest;
	struct elf_file *package;
};

/* Moves the unit's root and addressing to the full unit. False, with nothing changed, when none has the right id. */
bool fuw_split_follow(struct split_files *files, Dwarf_Die skeleton, const struct die_facts *entry,
		      struct unit_functions *unit);
void fuw_split_close(struct split_files *files);

#endif
