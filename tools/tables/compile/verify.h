/* Holding a table against libdwarf's reading of its module. */
#ifndef FUW_TABLES_COMPILE_VERIFY_H
#define FUW_TABLES_COMPILE_VERIFY_H

#include "tables/compile/source.h"

#include <stdio.h>

struct verdict {
	size_t rows, functions; /* that libdwarf read */
	size_t differences;
	size_t unchecked_functions; /* that it could not: held only against our own interpreter */
	size_t irregular_rows;	    /* whose CFI is not valid DWARF: the same */
	size_t derived_rows;	    /* held only against a new derivation */
	size_t go_rows;		    /* held against a new reading of .gopclntab */
	size_t sourceless_rows;	    /* from a .debug_frame that is gone */
};

/* The table is for this source, which is freshly opened. Prints the first differences. */
void verify_table(struct source *source, const struct table *table, FILE *report, struct verdict *verdict);

#endif
