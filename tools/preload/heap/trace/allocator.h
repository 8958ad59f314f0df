/* The allocator that the program would use without us. */
#ifndef FUW_PRELOAD_HEAP_TRACE_ALLOCATOR_H
#define FUW_PRELOAD_HEAP_TRACE_ALLOCATOR_H

#include "core/base/compiler.h"
#include "preload/heap/store/range.h"

#include <stddef.h>
#include <sys/types.h>

#pragma GCC visibility push(hidden)

/* What may be concluded from a block about the memory around it. */
enum allocator_kind {
	ALLOCATOR_OTHER,
	ALLOCATOR_GLIBC,
	ALLOCATOR_LATE,	 /* glibc's, which gave out blocks before we saw its calls, and their pointers count */
	ALLOCATOR_SECOND /* one that a library has brought along, of which we know nothing */
};

struct allocator {
	void *(*unsampled_malloc)(size_t size); /* entry.S wants it first */
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	void (*free)(void *block);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
	size_t (*malloc_usable_size)(void *block);
	void *(*mmap)(void *address, size_t size, int protection, int flags, int fd, off_t offset);
	int (*munmap)(void *address, size_t size);
	void *(*mremap)(void *address, size_t size, size_t new_size, int flags, ...);
	int (*mprotect)(void *address, size_t size, int protection);
	void *(*sbrk)(intptr_t change);
	int (*brk)(void *end);
	struct address_range module;
	uint64_t first_break;
	enum allocator_kind kind;
	bool is_dedicated; /* the module is an allocator and nothing else */
	_Atomic bool is_found;
};

extern struct allocator allocator;

/* Fills in `allocator`, unless that is done. False for the calls that doing so makes: see early_malloc(). */
bool allocator_find(void);

static inline bool allocator_is_found(void)
{
	return LIKELY(allocator.is_found) || allocator_find();
}

/* Leaves a note if the program's calls go to a malloc() that comes before ours. */
void allocator_check_order(void);

/* Remembers which memory is the allocator's, as far as one of its blocks shows that. */
void allocator_note_pages(enum allocator_kind kind, uint64_t address, uint64_t size);

/* The addresses of the module that holds one; empty if none does. */
struct address_range module_range(const void *address);

/* The definition that ours hides, which is looked up once. */
void *next_definition(void *_Atomic *found, const char *name);

/* Zeroed memory for dlsym(), which may allocate while it looks for malloc(). It is never given back. */
void *early_malloc(size_t size);

enum { EARLY_BYTES = 4096 };
extern _Alignas(16) char early_memory[EARLY_BYTES];

static inline bool is_early(const void *block)
{
	return (uintptr_t)block - (uintptr_t)early_memory < EARLY_BYTES;
}

#pragma GCC visibility pop

#endif
