/* A table's contents in their plain form. */
#ifndef FUW_TABLES_ROWS_ROWS_H
#define FUW_TABLES_ROWS_ROWS_H

#include "core/table/table.h"

#include <string.h>

/* The rule holds until the next row starts. */
struct row {
	uint64_t start;
	struct rule rule;
};

/* Sorted, and neighbours differ. Unless there are none, the last is a RULE_NONE that marks the end. */
struct rows {
	struct row *items;
	size_t count, capacity;
};

static inline bool rules_equal(struct rule a, struct rule b)
{
	return memcmp(&a, &b, sizeof a) == 0;
}

/* start is not below the last row's. Merges equal neighbours, and drops rows that would be empty. */
void rows_add(struct rows *rows, uint64_t start, struct rule rule);

/* Reads a table back. */
void rows_of_table(const struct table *table, struct rows *rows);

/* How many rows start at or before the address. */
size_t rows_up_to(const struct rows *rows, uint64_t address);

void rows_free(struct rows *rows);

#endif
