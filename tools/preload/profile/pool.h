/*
 * Blocks that are needed for a moment. The pool grows with the number in use at one time, not with the threads, and
 * leaves the program's allocator alone. Lock-free and signal-safe.
 */
#ifndef FUW_PRELOAD_PROFILE_POOL_H
#define FUW_PRELOAD_PROFILE_POOL_H

#include <stddef.h>

struct pool {
	size_t block_size; /* a multiple of 8 */
	struct pool_chunk *_Atomic first;
};

/* NULL when there is no memory. A block keeps its contents from its last use, and is zero at first. */
void *pool_take(struct pool *pool);
void pool_give_back(void *block);

#endif
