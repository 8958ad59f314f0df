/*
 * Assembly calls subroutines of its own that follow no ABI: the stack need not be aligned, and every register that
 * they do not write survives. Codecs keep a realigned frame's old stack pointer in such a register.
 */
#ifndef FUW_TABLES_DERIVE_SUBROUTINES_H
#define FUW_TABLES_DERIVE_SUBROUTINES_H

#include "tables/derive/map.h"

struct subroutines {
	struct code_map *map;
	struct index index;
	uint16_t *untouched;
	size_t count, capacity;
};

/*
 * A bit for each register that the call cannot write. It is 0 unless all that the callee can run is known, has no CFI,
 * and includes a return.
 */
uint16_t untouched_by_call(struct subroutines *subroutines, const struct instruction *call);

void subroutines_free(struct subroutines *subroutines);

#endif
