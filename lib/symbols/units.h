/* A module's DWARF: finds the unit that holds an address, and reads that one alone. */
#ifndef FUW_SYMBOLS_UNITS_H
#define FUW_SYMBOLS_UNITS_H

#include "symbols/debug_file.h"
#include "symbols/functions.h"
#include "symbols/lines.h"

struct units;

/* What an address lacks although the file should have told it. */
enum dwarf_loss { LOSS_NONE, LOSS_SHARED_FILE, LOSS_SPLIT_FILE, LOSS_DAMAGE };

/* What is not known is NULL. */
struct source_place {
	struct call *call; /* the innermost */
	const struct line_row *row;
	struct line_table *lines;
	enum dwarf_loss loss;
	const char *missing_file; /* for LOSS_SPLIT_FILE */
};

/* file holds the DWARF of module. The arguments must outlive the result, which is NULL when memory runs out. */
struct units *fuw_units_open(struct elf_file *file, const struct elf_file *module, const struct debug_search *search);
void fuw_units_close(struct units *units);

/* is_padding is as for fuw_functions_find(). */
struct source_place fuw_units_find(struct units *units, uint64_t address, bool is_padding);

#endif
