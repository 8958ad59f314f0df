/* The order of the analysis: first what the file declares, then guesses at the rest, which must prove themselves. */
#ifndef FUW_TABLES_DERIVE_SEARCH_H
#define FUW_TABLES_DERIVE_SEARCH_H

#include "tables/derive/map.h"

/* The map may already have functions marked. */
void explain_code(struct code_map *map, const struct code_range *covered, size_t covered_count);

/* Explains only what a function that starts there leads to, without guesses. */
void explain_function(struct code_map *map, uint64_t address);

#endif
