#include "preload/profile/pool.h"

#include "core/arch/syscall.h"

#include <stdatomic.h>

enum { LEAST_CHUNK_SIZE = 4000 };

struct pool_block {
	_Atomic uint64_t is_taken;
	uint64_t contents[];
};

struct pool_chunk {
	struct pool_chunk *_Atomic next;
	uint64_t blocks[];
};

static struct pool_chunk *chunk_at(struct pool_chunk *_Atomic *link, size_t size)
{
	struct pool_chunk *chunk = *link, *fresh = chunk ? NULL : raw_map(size);

	if (!fresh)
		return chunk;
	if (atomic_compare_exchange_strong(link, &chunk, fresh))
		return fresh;
	raw_unmap(fresh, size);
	return chunk;
}

void *pool_take(struct pool *pool)
{
	const size_t stride = sizeof(struct pool_block) + pool->block_size, count = LEAST_CHUNK_SIZE / stride + 1;
	const size_t size = sizeof(struct pool_chunk) + count * stride;

	for (struct pool_chunk *chunk = chunk_at(&pool->first, size); chunk; chunk = chunk_at(&chunk->next, size))
		for (size_t i = 0; i < count; i++) {
			struct pool_block *block = (void *)((char *)chunk->blocks + i * stride);

			if (!block->is_taken && !atomic_exchange(&block->is_taken, 1))
				return block->contents;
		}
	return NULL;
}

void pool_give_back(void *contents)
{
	((struct pool_block *)contents - 1)->is_taken = 0;
}
