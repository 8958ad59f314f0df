/* From a source's CFI and machine code to its rows. */
#ifndef FUW_TABLES_COMPILE_COLLECT_H
#define FUW_TABLES_COMPILE_COLLECT_H

#include "tables/compile/source.h"
#include "tables/derive/derive.h"
#include "tables/rows/rows.h"

/* A gap of up to this many bytes with no code in it keeps the rule before it, which saves a row for most functions. */
enum { PADDING_MAX = 256 };

/* After source_read_functions(). Sets the three counts of code in figures, and adds to source->damaged_count. */
void collect_rows(struct source *source, struct rows *rows, struct compiled_table *figures);

/* Rules for the code outside the source's functions and Go's. */
void derive_the_rest(const struct source *source, struct derivation *derivation);

/* What a table holds for a row of this CFI. */
struct rule stored_rule(const struct cfi *cfi, const struct cfi_row *row);

#endif
