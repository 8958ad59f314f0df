/* One module: its symbol tables, its DWARF and Go's table, put together into the functions at an address. */
#ifndef FUW_SYMBOLS_MODULE_H
#define FUW_SYMBOLS_MODULE_H

#include "symbols/demangle.h"
#include "symbols/elf_names.h"
#include "symbols/generated.h"
#include "symbols/go_table.h"
#include "symbols/units.h"

#include <fastunwind-symbols.h>

/* Set the first three, zero the rest, and call fuw_locate_module(). */
struct symbols_module {
	const struct fuw_symbolizer_config *config;
	struct file_server *server; /* NULL when nothing may be fetched for it */
	const char *root;	    /* NULL, or the folder that its process sees as the root */
	struct elf_file *file;	    /* NULL for a perf map or a jitdump */
	struct elf_file *debug_file;
	struct generated_names generated;
	struct debug_search search;
	struct elf_names names;
	struct name_cache readable_names, stub_names;
	struct units *units;
	struct go_table go;
	bool has_searched, has_warned;
};

/* Takes over the file. */
void fuw_module_start(struct symbols_module *module, struct elf_file *file);

/* Tells the handler, unless the module has had its one warning, or the true cause is that memory ran out. */
void fuw_module_warn(struct symbols_module *module, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The configured places, with refused files leading to a warning. */
const struct debug_search *fuw_module_search(struct symbols_module *module);

/* An array of at least one function, for free(), without module and offset. NULL when memory runs out. */
struct fuw_symbol *fuw_module_resolve(struct symbols_module *module, uint64_t address);

/* Also closes its files. */
void fuw_module_close(struct symbols_module *module);

#endif
