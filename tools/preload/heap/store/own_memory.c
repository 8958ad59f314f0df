#include "preload/heap/store/own_memory.h"

#include "core/arch/syscall.h"
#include "preload/heap/store/inventory.h"

enum { LARGEST_PIECE = 64 << 10, SMALLEST_CHUNK = 256 << 10, HUGE_PAGE_BYTES = 2 << 20 };

/* The next chunk adds this part of the total. */
enum { GROWTH_DIVISOR = 8 };

static struct own_chunk *_Atomic current;
static _Atomic uint64_t total;

static struct own_chunk *add_chunk(uint64_t size)
{
	struct own_chunk *const chunk = raw_map(size);

	if (!chunk)
		return NULL;
	/* A core that goes to a pipe would spell out every unused page. */
	RAW_SYSCALL(SYS_madvise, chunk, size, MADV_DONTDUMP);
	if (size >= HUGE_PAGE_BYTES)
		RAW_SYSCALL(SYS_madvise, chunk, size, MADV_HUGEPAGE);
	chunk->size = size;
	chunk->used = sizeof *chunk;
	chunk->previous = inventory.last_chunk;
	while (!atomic_compare_exchange_weak(&inventory.last_chunk, &chunk->previous, chunk))
		continue;
	total += size;
	return chunk;
}

/* Under `ulimit -v` a small chunk may still fit. */
static struct own_chunk *add_next_chunk(void)
{
	const uint64_t wanted = total < HUGE_PAGE_BYTES ? 0 : round_up(total / GROWTH_DIVISOR, HUGE_PAGE_BYTES);
	struct own_chunk *const chunk = wanted ? add_chunk(wanted) : NULL;

	return chunk ? chunk : add_chunk(SMALLEST_CHUNK);
}

void *own_allocate(size_t size)
{
	if (size > LARGEST_PIECE) {
		struct own_chunk *const chunk = add_chunk(round_up(sizeof *chunk + size, PAGE_BYTES));

		return chunk ? chunk + 1 : NULL;
	}
	size = round_up(size, 16);
	for (struct own_chunk *chunk = current;; current = chunk) {
		const uint64_t offset = chunk ? atomic_fetch_add(&chunk->used, size) : 0;

		if (chunk && offset + size <= chunk->size) {
			char *const piece = (char *)chunk + offset;

			/* A fresh page that is read before it is written faults twice. */
			*(volatile char *)(piece + size - 1) = 0;
			return piece;
		}
		chunk = current == chunk ? add_next_chunk() : current;
		if (!chunk)
			return NULL;
	}
}

void *own_fill_link(void *_Atomic *link, size_t size)
{
	void *const fresh = own_allocate(size), *present = NULL;

	return fresh && atomic_compare_exchange_strong(link, &present, fresh) ? fresh : *link;
}

uint64_t own_total(void)
{
	return total;
}
