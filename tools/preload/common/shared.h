/*
 * Memory that a helper shares with the fastunwind command, and that grows without a descriptor. Signal-safe.
 *
 * It is a sparse file, of which only the start is mapped. To grow, a larger view of the same pages is mapped. The
 * earlier views stay, so no pointer goes stale, and together they are smaller than the latest.
 */
#ifndef FUW_PRELOAD_COMMON_SHARED_H
#define FUW_PRELOAD_COMMON_SHARED_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SHARED_FILE_NAME "fastunwind"

enum { SHARED_HEADER_SIZE = 128, SHARED_FIRST_VIEW = 64 << 10, SHARED_VIEWS = 24 };

/* Starts the file. Sizes include it. */
struct shared_header {
	uint64_t wanted_size;
	_Atomic uint64_t file_size; /* less than wanted under `ulimit -f`, until the command has enlarged the file */
	_Atomic uint64_t reached;   /* the size of the largest view in any process */
	_Atomic bool has_execed;    /* in an area: its process went on to another program */
};

struct shared_memory {
	_Atomic uint32_t latest;
	char *_Atomic views[SHARED_VIEWS]; /* each twice the size of the one before, or NULL */
};

static inline size_t shared_view_size(uint32_t view)
{
	return (size_t)SHARED_FIRST_VIEW << view;
}

/* Gives a descriptor of the file, to be closed, or a negative errno value. */
int shared_create(struct shared_memory *memory, size_t capacity);

/* Unmaps all views, and leaves the struct zeroed. */
void shared_close(struct shared_memory *memory);

void *shared_grow(struct shared_memory *memory, size_t end);

/* The start of the memory, in a view that covers at least `end` bytes. NULL when there is no room. */
static inline void *shared_reach(struct shared_memory *memory, size_t end)
{
	/* Pairs with the exchange in shared_grow(). */
	const uint32_t latest = atomic_load_explicit(&memory->latest, memory_order_acquire);
	char *const view = atomic_load_explicit(&memory->views[latest], memory_order_relaxed);

	return view && end <= shared_view_size(latest) - SHARED_HEADER_SIZE ? view + SHARED_HEADER_SIZE
									    : shared_grow(memory, end);
}

#endif
