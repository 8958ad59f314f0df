/* What a module's unwind data says of its functions. It is there even when all names are stripped. */
#ifndef FUW_SYMBOLS_EXTENTS_H
#define FUW_SYMBOLS_EXTENTS_H

#include "symbols/elf_file.h"

/* Set `file`, and the rest is read on first use. Free `index`. */
struct extents {
	struct elf_file *file;
	struct cfi cfi;
	struct cfi_index_entry *index;
	bool is_read;
};

struct function_extent {
	uint64_t start;
	bool is_signal_trampoline;
	bool is_outermost; /* nothing called it: it starts a thread */
};

/* False when nothing is known of the address. */
bool fuw_extent_at(struct extents *extents, uint64_t address, struct function_extent *extent);

#endif
