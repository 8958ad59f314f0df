/* A sparse array of leaves with keys of 36 bits, in own memory. A zeroed one is empty. Lock-free and signal-safe. */
#ifndef FUW_PRELOAD_HEAP_STORE_SPARSE_H
#define FUW_PRELOAD_HEAP_STORE_SPARSE_H

#include "preload/heap/store/own_memory.h"

enum { SPARSE_LEVEL_BITS = 12, SPARSE_LINKS = 1 << SPARSE_LEVEL_BITS, SPARSE_KEY_BITS = 3 * SPARSE_LEVEL_BITS };

/* The root, and each node of the two levels below it. */
struct sparse {
	void *_Atomic links[SPARSE_LINKS];
};

static inline void *_Atomic *sparse_link(struct sparse *node, uint64_t key, unsigned level)
{
	return &node->links[(key >> level * SPARSE_LEVEL_BITS) % SPARSE_LINKS];
}

static inline void *sparse_find(struct sparse *root, uint64_t key)
{
	struct sparse *const branch = *sparse_link(root, key, 2);
	struct sparse *const twig = LIKELY(branch) ? *sparse_link(branch, key, 1) : NULL;

	return LIKELY(twig) ? *sparse_link(twig, key, 0) : NULL;
}

/* Adds the leaf if need be. NULL when there is no memory. */
static inline void *sparse_reach(struct sparse *root, uint64_t key, size_t leaf_size)
{
	struct sparse *const branch = own_reach(sparse_link(root, key, 2), sizeof *branch);
	struct sparse *const twig = branch ? own_reach(sparse_link(branch, key, 1), sizeof *twig) : NULL;

	return twig ? own_reach(sparse_link(twig, key, 0), leaf_size) : NULL;
}

#endif
