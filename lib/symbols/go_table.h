/*
 * The table that Go's runtime keeps of its own functions (.gopclntab), from Go 1.18 on. It survives stripping. Names
 * and unwind rules both come from here. Nothing is allocated, and all addresses are link-time ones.
 */
#ifndef FUW_SYMBOLS_GO_TABLE_H
#define FUW_SYMBOLS_GO_TABLE_H

#include "core/image/image.h"
#include "symbols/bytes.h"

struct go_table {
	struct bytes names, units, files, values, functions;
	struct bytes function_data; /* holds the inlined calls; empty when it was not found */
	uint64_t text;
	uint32_t function_count;
	uint8_t instruction_size;
	bool is_since_1_20;
};

/* False unless the file holds Go code. It is quick to say so. The result points into the file's bytes. */
bool fuw_go_open(struct go_table *table, const struct image *file);

enum go_function_flag {
	GO_TOP_FRAME = 1, /* the first frame of a stack */
	GO_WRITES_SP = 2, /* it may switch stacks, so its frame sizes do not always hold */
	GO_ASSEMBLY = 4
};

struct go_function {
	uint64_t start, end; /* without the padding after it */
	const char *name;    /* the only lasting way to know a special function: their ids change between releases */
	uint8_t flags;
	/* Tables for fuw_go_values(), or 0. A frame's size counts from the sp on entry. */
	uint32_t frame_sizes, files, lines, inlined_calls;
	uint32_t unit;
	uint32_t inline_tree; /* in function_data, or UINT32_MAX */
};

/* Functions are numbered in the order of their addresses. False when there is none, or it is damaged. */
bool fuw_go_function(const struct go_table *table, uint32_t number, struct go_function *function);
bool fuw_go_function_at(const struct go_table *table, uint64_t address, struct go_function *function);

/* A value for each stretch of a function's code. The stretches follow each other from its start, and lie inside it. */
struct go_values {
	uint64_t start, end;
	int32_t value;
	struct cursor rest;
	uint64_t limit;
	uint8_t instruction_size;
	bool is_first;
};

/* Stands before the first stretch. */
struct go_values fuw_go_values(const struct go_table *table, const struct go_function *function, uint32_t which);

/* False after the last stretch. Damage also sets rest.failed. */
bool fuw_go_next_value(struct go_values *values);

/* One function at an address, and the place in its source. What is not known is NULL or 0. */
struct go_place {
	const char *function, *file;
	uint32_t line;
};

/* True when the place lies in an inlined call. *address then moves to an instruction that stands for the call. */
bool fuw_go_place(const struct go_table *table, const struct go_function *function, uint64_t *address,
		  struct go_place *place);

#endif
