/* Generated code by address and time. Pieces may overlap, and arrive one by one between searches. */
#ifndef FUW_SYMBOLS_JIT_HISTORY_H
#define FUW_SYMBOLS_JIT_HISTORY_H

#include "symbols/jit_file.h"

/* No piece may be added that fails this. */
static inline bool fuw_is_sane_code(const struct jit_code *code)
{
	return code->size && code->size <= UINT32_MAX && code->size <= UINT64_MAX - code->start;
}

struct jit_pieces {
	struct jit_code **items;
	size_t count, capacity;
};

/* Starts as zero. */
struct jit_history {
	struct jit_pieces all;
	struct kept_block *blocks;
	void *buckets;	  /* a tsearch(3) tree */
	uint32_t classes; /* a bit for each class of sizes that is in use */
};

/* Each gives a copy that lasts as long as the history, or NULL when memory runs out. A zero follows the bytes. */
uint8_t *fuw_history_keep(struct jit_history *history, struct bytes bytes);
struct jit_code *fuw_history_add(struct jit_history *history, const struct jit_code *code);

/* As fuw_jit_find() and fuw_jit_code(). */
const struct jit_code *fuw_history_find(const struct jit_history *history, uint64_t address, uint64_t time);
const struct jit_code *fuw_history_code(const struct jit_history *history, size_t number);

void fuw_history_free(struct jit_history *history);

#endif
