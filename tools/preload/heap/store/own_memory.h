/*
 * The tracer's private memory. It comes in chunks that grow with the total, so its mappings stay few and little of its
 * address space is unused. Nothing is given back. Lock-free and signal-safe.
 */
#ifndef FUW_PRELOAD_HEAP_STORE_OWN_MEMORY_H
#define FUW_PRELOAD_HEAP_STORE_OWN_MEMORY_H

#include "core/base/compiler.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct own_chunk {
	_Alignas(64) struct own_chunk *previous;
	uint64_t size;
	_Atomic uint64_t used;
};

/* Zeroed, or NULL. It is aligned to 16 bytes, and to 64 if it is larger than 64 KiB. */
void *own_allocate(size_t size);

void *own_fill_link(void *_Atomic *link, size_t size);

/* What the link points to, which the first caller allocates. NULL when that fails. */
static inline void *own_reach(void *_Atomic *link, size_t size)
{
	/* Pairs with the exchange in own_fill_link(). */
	void *const present = atomic_load_explicit(link, memory_order_acquire);

	return LIKELY(present) ? present : own_fill_link(link, size);
}

/* The size of all chunks. */
uint64_t own_total(void);

#pragma GCC visibility pop

#endif
