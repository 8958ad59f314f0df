/* The names that an ELF module has apart from its DWARF. */
#ifndef FUW_SYMBOLS_ELF_NAMES_H
#define FUW_SYMBOLS_ELF_NAMES_H

#include "symbols/extents.h"
#include "symbols/plt.h"
#include "symbols/symbol_table.h"

struct elf_names {
	struct symbol_table own, of_debug_file;
	struct symbol_table embedded; /* of the small debug file in .gnu_debugdata */
	struct plt plt;
	struct extents extents;
	bool has_tried_embedded, is_embedded_damaged;
};

/* The debug file's table is added later, by setting of_debug_file.file. */
void fuw_elf_names_start(struct elf_names *names, struct elf_file *file);
void fuw_elf_names_free(struct elf_names *names);

/* For an address that neither the module's own table nor its DWARF names. A stub gets the name of its callee. */
const char *fuw_elf_other_name(struct elf_names *names, uint64_t address, bool *is_stub);

#endif
