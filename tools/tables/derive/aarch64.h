/* On AArch64 only fixed sequences get rules: PLT stubs, branch veneers, the signal trampoline and the entry point. */
#ifndef FUW_TABLES_DERIVE_AARCH64_H
#define FUW_TABLES_DERIVE_AARCH64_H

#include "tables/derive/rows.h"

void add_aarch64_rows(struct row_writer *writer, const struct image *file, const struct code_range *covered,
		      size_t covered_count);

#endif
