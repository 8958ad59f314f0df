/* Which calls never come back. What follows such a call is other code, often with another stack height. */
#ifndef FUW_TABLES_DERIVE_CALLEES_H
#define FUW_TABLES_DERIVE_CALLEES_H

#include "tables/derive/map.h"

struct callees {
	struct code_map *map;
	struct index index; /* from a function, or the GOT slot of an import, to its place in never_returns */
	bool *never_returns;
	size_t count, capacity;
};

void callees_create(struct callees *callees, struct code_map *map);
void callees_free(struct callees *callees);

/* False when in doubt. */
bool call_never_returns(struct callees *callees, const struct instruction *call);

enum { MAX_BLOCKS = 256 };

/* The starts of the blocks that have been found. */
struct blocks {
	uint64_t start[MAX_BLOCKS];
	size_t count;
};

/* False when there is no room. */
bool blocks_add(struct blocks *blocks, uint64_t start);

#endif
