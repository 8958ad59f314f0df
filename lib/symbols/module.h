/* One module: its symbol tables and its DWARF, put together into the functions at an address. */
#ifndef FUW_SYMBOLS_MODULE_H
#define FUW_SYMBOLS_MODULE_H

#include "symbols/demangle.h"
#include "symbols/symbol_table.h"
#include "symbols/units.h"

#include <fastunwind-symbols.h>

/* Set config and file, and zero the rest. */
struct symbols_module {
	const struct fuw_symbolizer_config *config;
	struct elf_file *file, *debug_file;
	struct debug_search search;
	struct symbol_table names, debug_names;
	struct name_cache readable_names;
	struct units *units;
	bool is_prepared, has_warned;
};

/* Tells the handler, unless the module has had its one warning. */
void fuw_module_warn(struct symbols_module *module, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The configured places, with refused files leading to a warning. */
const struct debug_search *fuw_module_search(struct symbols_module *module);

/* An array of at least one function, for free(), without module and offset. NULL when memory runs out. */
struct fuw_symbol *fuw_module_resolve(struct symbols_module *module, uint64_t address);

/* As fuw_symbol_named(). */
bool fuw_module_find_name(struct symbols_module *module, const char *name, uint64_t page_offset, uint64_t *address);

/* Also closes its file. */
void fuw_module_close(struct symbols_module *module);

#endif
