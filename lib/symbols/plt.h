/* The stubs through which a module calls other modules' functions. No symbol names them. */
#ifndef FUW_SYMBOLS_PLT_H
#define FUW_SYMBOLS_PLT_H

#include "symbols/elf_file.h"
#include "symbols/range_map.h"

/* Set `file`, and the rest is read on first use. Clear `slots` to free it. */
struct plt {
	struct elf_file *file;
	struct range_map slots; /* from a pointer in the GOT to its relocation: a section and a number */
	bool is_read;
};

/* Where a stub leads: to a name, or to what the module's own resolver of an indirect function picks. */
struct plt_callee {
	const char *name;
	uint64_t resolver;
};

/* False unless the address lies in a stub. */
bool fuw_plt_callee(struct plt *plt, uint64_t address, struct plt_callee *callee);

#endif
