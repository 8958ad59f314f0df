/* Collecting the rows of a derivation, in the order of their addresses. */
#ifndef FUW_TABLES_DERIVE_ROWS_H
#define FUW_TABLES_DERIVE_ROWS_H

#include "tables/derive/map.h"

struct row_writer {
	struct derivation *derivation;
	size_t capacity;
};

/* Lengthens the last row where it can. */
void add_derived_row(struct row_writer *writer, uint64_t start, uint64_t end, struct rule rule);

void add_rows_of_map(struct row_writer *writer, const struct code_map *map);

#endif
