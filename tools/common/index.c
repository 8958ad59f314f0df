#include "common/index.h"

#include "common/memory.h"
#include "core/base/hash.h"

#include <stdlib.h>

struct index_slot {
	uint64_t key;
	uint32_t subkey;
	uint32_t position; /* plus one; 0 marks a free slot */
};

static struct index_slot *slot_for(const struct index *index, uint64_t key, uint32_t subkey)
{
	const uint64_t pair[] = {key, subkey};

	/* The table's own address is the seed, so that no file can be made to collide. */
	for (uint64_t at = fuw_hash(pair, sizeof pair, (uintptr_t)index->slots);; at++) {
		struct index_slot *slot = &index->slots[at & (index->capacity - 1)];

		if (!slot->position || (slot->key == key && slot->subkey == subkey))
			return slot;
	}
}

static void grow(struct index *index)
{
	const struct index old = *index;

	index->capacity = old.capacity ? 2 * old.capacity : 64;
	index->slots = allocate(index->capacity, sizeof *index->slots);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].position)
			*slot_for(index, old.slots[i].key, old.slots[i].subkey) = old.slots[i];
	free(old.slots);
}

uint32_t index_intern(struct index *index, uint64_t key, uint32_t subkey, size_t fresh)
{
	if (4 * index->count >= 3 * index->capacity)
		grow(index);

	struct index_slot *slot = slot_for(index, key, subkey);

	if (!slot->position) {
		*slot = (struct index_slot){key, subkey, (uint32_t)fresh + 1};
		index->count++;
	}
	return slot->position - 1;
}

void index_free(struct index *index)
{
	free(index->slots);
	*index = (struct index){0};
}
