/* The tracer's memory, which the search for leaks must not take for the program's. */
#ifndef FUW_PRELOAD_HEAP_OWN_MEMORY_H
#define FUW_PRELOAD_HEAP_OWN_MEMORY_H

#include "core/arch/syscall.h"

#include <stdatomic.h>
#include <stddef.h>

/* Zeroed, or NULL. On both machines PROT_WRITE alone allows reads too, and it sets the mapping apart in /proc. */
static inline void *own_map(size_t size)
{
	const int64_t address =
		RAW_SYSCALL(SYS_mmap, 0, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (address <= 0)
		return NULL;
	/* A core that goes to a pipe would spell out every unused page. */
	RAW_SYSCALL(SYS_madvise, address, size, MADV_DONTDUMP);
	return (void *)address;
}

/* What the link points to, which the first caller maps. NULL when that fails. */
static inline void *own_map_once(void *_Atomic *link, size_t size)
{
	void *present = atomic_load_explicit(link, memory_order_acquire);

	if (present)
		return present;

	void *const fresh = own_map(size);

	if (!fresh || atomic_compare_exchange_strong(link, &present, fresh))
		return fresh;
	raw_unmap(fresh, size);
	return present;
}

#endif
