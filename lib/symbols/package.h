/*
 * The index of a .dwp file, which packs the sections of many .dwo files together. libdwarf can read it, but then reads
 * into every unit before the one that is wanted: among 2,000 that takes 45 times as long. perf/symbol_parsers.sh
 * measures this.
 */
#ifndef FUW_SYMBOLS_PACKAGE_H
#define FUW_SYMBOLS_PACKAGE_H

#include "symbols/dwarf_api.h"

/* All of a .dwo file's sections, or in a .dwp file the parts of the unit with that id. False when it has none. */
bool fuw_split_sections(struct elf_file *file, uint64_t id, struct split_sections *sections);

#endif
