/* The names in .symtab, or else in .dynsym. */
#ifndef FUW_SYMBOLS_SYMBOL_TABLE_H
#define FUW_SYMBOLS_SYMBOL_TABLE_H

#include "symbols/elf_file.h"
#include "symbols/range_map.h"

/* Set `file`, and the rest is read on first use. */
struct symbol_table {
	struct elf_file *file;
	struct range_map map;
	struct range_map labels; /* symbols of size 0 */
	Elf_Data *symbols;
	struct bytes names;
	bool is_read, has_local_functions;
};

/* NULL unless the address lies within a symbol's size. */
const char *fuw_symbol_at(struct symbol_table *table, uint64_t address);

/* NULL unless a symbol of size 0 has just that address. */
const char *fuw_label_at(struct symbol_table *table, uint64_t address);

void fuw_symbol_table_free(struct symbol_table *table);

/* Finds the function of that name, in any letter case, whose address has these bits below the smallest page. */
bool fuw_symbol_named(struct symbol_table *table, const char *name, uint64_t page_offset, uint64_t *address);

enum { SMALLEST_PAGE = 4096 };

#endif
