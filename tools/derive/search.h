/* The order of the analysis: first what the file declares, then guesses at the rest, which must prove themselves. */
#ifndef FUW_DERIVE_SEARCH_H
#define FUW_DERIVE_SEARCH_H

#include "derive/map.h"

/* The map may already have functions marked. */
void explain_code(struct code_map *map, const struct code_range *covered, size_t covered_count);

#endif
