/*
 * Rules for code that has no CFI, from its instructions. fastunwind-derive(7) describes the method. Every call is
 * thread-safe and deterministic, and takes any bytes that fuw_image_from_file() accepted. Addresses are link-time ones.
 */
#ifndef FUW_TABLES_DERIVE_DERIVE_H
#define FUW_TABLES_DERIVE_DERIVE_H

#include "core/image/image.h"

#include <stdio.h>

struct code_range {
	uint64_t start, end;
};

struct derived_row {
	uint64_t start, end;
	struct rule rule;
};

struct derivation {
	/*
	 * Sorted, disjoint and outside the covered ranges. A rule either has RULE_DERIVED, or is all zero: RULE_NONE
	 * for bytes that were given up on, which the table must keep. Whatever else lies between covered ranges is
	 * padding or not executable, and needs no row.
	 */
	struct derived_row *rows;
	size_t row_count;
	uint64_t derived_bytes, unknown_bytes; /* in the rows of either sort */
};

/* covered: what the FDEs span, sorted by start. They may touch or overlap; best is one range for each FDE. */
void derive_rules(const struct image *file, const struct code_range *covered, size_t covered_count,
		  struct derivation *derivation);

/* For generated x86-64 code that starts with a function's entry. The rows have the code's addresses. */
void derive_function(struct section code, struct derivation *derivation);

void derivation_free(struct derivation *derivation);

/*
 * For `verify --derive`: hides the CFI, which must have an index, derives rules and compares the two at every
 * instruction. Prints each place where they differ, then the totals. Gives the number of instructions that differ,
 * or -1 after a message when the file is not for x86-64.
 */
int64_t derive_compare(const char *path, const struct image *file, const struct cfi *cfi, FILE *report);

#endif
