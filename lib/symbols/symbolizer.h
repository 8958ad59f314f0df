/* What the commands need of a symbolizer beyond its public calls. */
#ifndef FUW_SYMBOLS_SYMBOLIZER_H
#define FUW_SYMBOLS_SYMBOLIZER_H

#include <fastunwind-symbols.h>

/*
 * backtrace_symbols(3) gives an address in the process, and a distance from a symbol, from the module's start or from
 * nothing. name is NULL for the last two, and distance is the address for the last. Stores the address in the file.
 * False when the file does not fit what the line says.
 */
bool fuw_symbolizer_place(struct fuw_symbolizer *symbolizer, const char *path, const char *name, uint64_t distance,
			  uint64_t address, uint64_t *offset);

#endif
