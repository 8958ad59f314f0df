/* Finding the places in the gaps that the rest of the file points to. */
#ifndef FUW_TABLES_DERIVE_REFERENCES_H
#define FUW_TABLES_DERIVE_REFERENCES_H

#include "tables/derive/map.h"

/* From symbols, initialisers, finalisers and the targets of lazy binding. */
void mark_declared_functions(struct code_map *map);

/* From relocations and data. */
void mark_data_references(struct code_map *map);

/* From the calls and `lea` operands in code that has CFI. */
void mark_code_references(struct code_map *map, const struct code_range *covered, size_t covered_count);

#endif
