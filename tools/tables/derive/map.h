/* What the analysis of an x86-64 file has learnt, byte by byte, of the code that it is to explain. */
#ifndef FUW_TABLES_DERIVE_MAP_H
#define FUW_TABLES_DERIVE_MAP_H

#include "common/index.h"
#include "tables/derive/gaps.h"
#include "tables/derive/state.h"
#include "tables/rows/rows.h"

enum cell_flag {
	CELL_FUNCTION = 1,   /* a function is known to start here */
	CELL_REFERENCED = 2, /* a symbol, relocation or instruction gives this address: a function, a label or data */
	CELL_MENTIONED = 4,  /* a number that may be an address has this value */
	CELL_BEGINS = 8,     /* an explained instruction starts here */
	CELL_CALL = 16,	     /* that instruction is a call */
	CELL_OPEN_JUMP = 32, /* it is a jump to we know not where */
	CELL_CUT = 64,	     /* the current walk does not go on from this instruction */
	CELL_DIFFERS = 128,  /* from its CFI, in a comparison */
	CELL_LOSES_FP = 256, /* agrees with it but for that */
	CELL_UNCHECKED = 512 /* cannot be compared with it */
};

struct cell {
	uint16_t shape;
	uint16_t flags; /* enum cell_flag */
};

/* What is kept of the state at an explained instruction. */
struct shape {
	struct rule rule;
	struct value sp, fp_slot;
};

enum { SHAPE_UNEXPLAINED = 0, SHAPE_NO_RULE = 1 };

struct gap {
	struct section code;
	struct cell *cells;
	bool is_v8; /* see v8.h */
};

struct code_map {
	const struct image *file;
	struct gap *gaps; /* sorted; none is only padding */
	size_t gap_count, last_gap;
	uint64_t size;

	struct shape *shapes;
	size_t shape_count, shape_capacity;
	struct index shape_index;

	uint64_t *functions; /* in the order found */
	size_t function_count, function_capacity;

	int64_t budget; /* steps left; what is unexplained when it runs out gets no rule */

	/* If set, sees each instruction as it is explained. */
	void (*observe)(void *observer, struct cell *cell, uint64_t address, const struct state *state);
	void *observer;
};

void map_create(struct code_map *map, const struct image *file, const struct code_range *covered, size_t covered_count);
void map_free(struct code_map *map);

/* NULL outside the gaps. */
struct cell *map_cell(struct code_map *map, uint64_t address);

/* The code from there to the end of its gap. Empty outside the gaps. */
struct section map_code(struct code_map *map, uint64_t address);

bool map_is_v8(struct code_map *map, uint64_t address);

/* Addresses outside the gaps are ignored. A new CELL_FUNCTION is added to the functions. */
void map_mark(struct code_map *map, uint64_t address, enum cell_flag flag);

uint16_t map_shape(struct code_map *map, struct shape shape);

/* Gives these bytes, which lie in one gap, their shape. Those that already have another rule end up with none. */
void map_explain(struct code_map *map, uint64_t address, size_t length, uint16_t shape);

#endif
