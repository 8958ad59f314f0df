/* Holds a row of CFI against what the analysis knows at the same instruction. */
#ifndef FUW_TABLES_DERIVE_AGREE_H
#define FUW_TABLES_DERIVE_AGREE_H

#include "tables/derive/state.h"

enum agreement {
	AGREEMENT_FULL,	   /* on the caller's return address, stack pointer and frame pointer */
	AGREEMENT_PARTIAL, /* on the first two; the row gives a frame pointer that the state has lost */
	AGREEMENT_UNKNOWN, /* the row loads the CFA from a word that the state does not follow */
	AGREEMENT_NONE
};

/* The two may go through different registers. A row based on a register that the state does not know disagrees. */
enum agreement row_agreement(const struct cfi *cfi, const struct cfi_row *row, uint64_t address,
			     const struct state *state);

#endif
