/*
 * libdwarf's reading of a row, and whether a rule says the same. This works back from the rule, and shares nothing
 * with the compiler's way from a row to a rule.
 */
#ifndef FUW_TABLES_COMPILE_REFERENCE_H
#define FUW_TABLES_COMPILE_REFERENCE_H

#include "core/cfi/cfi.h"
#include "symbols/dwarf_api.h"

#include <stdio.h>

struct reference_row {
	const struct machine *machine;
	struct dwarf_rule cfa, ra, fp, sp;
	uint16_t return_column;
	bool is_signal_frame;
};

/* machine, return_column and is_signal_frame are already set. */
bool reference_read(struct reference_row *row, Dwarf_Fde fde, uint64_t pc);

/* Leaves RULE_RA_SIGNED aside, which libdwarf does not follow. False for RULE_NONE and RULE_CFI. */
bool reference_matches_rule(const struct reference_row *row, struct rule rule);

/* For the rows that a table leaves to the library's own interpreter. */
bool reference_matches_row(const struct reference_row *row, const struct cfi *cfi, const struct cfi_row *own);

void reference_print(FILE *stream, const struct reference_row *row);

#endif
