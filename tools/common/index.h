/* A hash map from a pair of numbers to a position in some array. A zeroed one is empty. */
#ifndef FUW_COMMON_INDEX_H
#define FUW_COMMON_INDEX_H

#include <stddef.h>
#include <stdint.h>

struct index {
	struct index_slot *slots;
	size_t count, capacity;
};

/* Gives the position stored for the key. A new key gets `fresh`, which must be below UINT32_MAX. */
uint32_t index_intern(struct index *index, uint64_t key, uint32_t subkey, size_t fresh);

void index_free(struct index *index);

#endif
