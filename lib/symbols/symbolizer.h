/* What the commands need of a symbolizer beyond its public calls. */
#ifndef FUW_SYMBOLS_SYMBOLIZER_H
#define FUW_SYMBOLS_SYMBOLIZER_H

#include <fastunwind-symbols.h>

/* An address as backtrace_symbols(3) gives it. */
struct named_address {
	const char *path;
	const char *name;  /* NULL, or the symbol that distance counts from */
	uint64_t distance; /* from the symbol or the module's start; the address itself when there is neither */
	uint64_t address;  /* in the process */
};

/* Stores the address in the file, and FUW_FRAME_SIGNAL or 0. False when the file does not fit what is said of it. */
bool fuw_symbolizer_place(struct fuw_symbolizer *symbolizer, const struct named_address *named, uint64_t *offset,
			  uint32_t *flags);

/* When false, a warning has said why. */
bool fuw_symbolizer_can_open(struct fuw_symbolizer *symbolizer, const char *path);

const char *fuw_symbolizer_sysroot(const struct fuw_symbolizer *symbolizer);

#endif
