/*
 * Each piece is in one bucket, chosen by its start. Buckets of its class are at least as wide as it is, so an address
 * needs a look into two buckets of each class. A bucket lists its pieces by time.
 */
#include "symbols/jit_history.h"

#include "symbols/range_map.h"

#include <search.h>
#include <stdlib.h>

enum { SMALLEST_SHIFT = 8, CLASS_STEP = 3, CLASS_BITS = 5, LAST_CLASS = (32 - SMALLEST_SHIFT) / CLASS_STEP };

struct kept_block {
	struct kept_block *older;
	uint8_t bytes[];
};

struct jit_bucket {
	uint64_t key;
	struct jit_pieces pieces;
};

static unsigned shift_of(unsigned size_class)
{
	return SMALLEST_SHIFT + CLASS_STEP * size_class;
}

static uint64_t key_of(uint64_t address, unsigned size_class)
{
	return address >> shift_of(size_class) << CLASS_BITS | size_class;
}

static int compare_keys(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

uint8_t *fuw_history_keep(struct jit_history *history, struct bytes bytes)
{
	struct kept_block *block = malloc(sizeof *block + bytes.size + 1);

	if (!block)
		return NULL;
	block->older = history->blocks;
	history->blocks = block;
	block->bytes[bytes.size] = 0;
	return bytes.size ? memcpy(block->bytes, bytes.data, bytes.size) : block->bytes;
}

static bool make_room(struct jit_pieces *pieces)
{
	struct jit_code **items =
		fuw_array_grow(pieces->items, &pieces->capacity, pieces->count, sizeof(struct jit_code *));

	if (items)
		pieces->items = items;
	return items != NULL;
}

static struct jit_bucket *bucket_for(struct jit_history *history, uint64_t key)
{
	struct jit_bucket *const *known = tfind(&key, &history->buckets, compare_keys);

	if (known)
		return *known;

	struct jit_bucket *bucket = calloc(1, sizeof *bucket);

	if (!bucket)
		return NULL;
	bucket->key = key;
	if (tsearch(bucket, &history->buckets, compare_keys))
		return bucket;
	free(bucket);
	return NULL;
}

struct jit_code *fuw_history_add(struct jit_history *history, const struct jit_code *code)
{
	unsigned size_class = 0;

	while (size_class < LAST_CLASS && code->size > UINT64_C(1) << shift_of(size_class))
		size_class++;

	struct jit_bucket *bucket = bucket_for(history, key_of(code->start, size_class));
	struct jit_code *piece =
		bucket && make_room(&bucket->pieces) && make_room(&history->all) ? malloc(sizeof *piece) : NULL;

	if (!piece)
		return NULL;
	*piece = *code;
	piece->number = history->all.count;
	/* Threads may write their records a little out of order. */
	if (bucket->pieces.count && bucket->pieces.items[bucket->pieces.count - 1]->time > code->time)
		piece->time = bucket->pieces.items[bucket->pieces.count - 1]->time;
	bucket->pieces.items[bucket->pieces.count++] = history->all.items[history->all.count++] = piece;
	history->classes |= 1U << size_class;
	return piece;
}

/* The best pieces so far, on either side of the time. */
struct candidates {
	const struct jit_code *before, *after;
};

static bool holds(const struct jit_code *piece, uint64_t address)
{
	return address - piece->start < piece->size;
}

static bool is_newer(const struct jit_code *a, const struct jit_code *b)
{
	return a->time != b->time ? a->time > b->time : a->number > b->number;
}

static void search_bucket(const struct jit_pieces *pieces, uint64_t address, uint64_t time, struct candidates *best)
{
	size_t low = 0;

	for (size_t high = pieces->count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (pieces->items[middle]->time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i-- && (!best->before || is_newer(pieces->items[i], best->before));)
		if (holds(pieces->items[i], address))
			best->before = pieces->items[i];
	for (size_t i = low; i < pieces->count && !best->before; i++) {
		const struct jit_code *piece = pieces->items[i];

		if (best->after && piece->time > best->after->time)
			break;
		/* Of the lines that a perf map gained at one time, the last counts. */
		if (holds(piece, address) &&
		    (!best->after || piece->time < best->after->time || is_newer(piece, best->after)))
			best->after = piece;
	}
}

const struct jit_code *fuw_history_find(const struct jit_history *history, uint64_t address, uint64_t time)
{
	struct candidates best = {0};

	for (unsigned size_class = 0; size_class <= LAST_CLASS; size_class++)
		for (uint64_t back = 0; back < 2 && history->classes >> size_class & 1; back++) {
			const uint64_t key = key_of(address - (back << shift_of(size_class)), size_class);
			struct jit_bucket *const *bucket = tfind(&key, &history->buckets, compare_keys);

			if (bucket)
				search_bucket(&(*bucket)->pieces, address, time, &best);
		}
	return best.before ? best.before : best.after;
}

const struct jit_code *fuw_history_code(const struct jit_history *history, size_t number)
{
	return number < history->all.count ? history->all.items[number] : NULL;
}

static void free_bucket(void *node)
{
	free(((struct jit_bucket *)node)->pieces.items);
	free(node);
}

void fuw_history_free(struct jit_history *history)
{
	tdestroy(history->buckets, free_bucket);
	for (size_t i = 0; i < history->all.count; i++)
		free(history->all.items[i]);
	free(history->all.items);
	for (struct kept_block *block; (block = history->blocks);) {
		history->blocks = block->older;
		free(block);
	}
}
