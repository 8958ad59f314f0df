/* The allocator that the program would use without us. */
#ifndef FUW_PRELOAD_HEAP_TRACE_ALLOCATOR_H
#define FUW_PRELOAD_HEAP_TRACE_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#pragma GCC visibility push(hidden)

struct range {
	uint64_t start, end;
};

static inline bool range_holds(struct range range, uint64_t address)
{
	return address - range.start < range.end - range.start;
}

struct allocator {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	void (*free)(void *block);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
	void *(*mmap)(void *address, size_t size, int protection, int flags, int fd, off_t offset);
	int (*munmap)(void *address, size_t size);
	struct range module;
	bool is_dedicated; /* the module is an allocator and nothing else */
	_Atomic bool is_found;
};

extern struct allocator allocator;

/* Fills in `allocator`, unless that is done. False for the calls that doing so makes: see early_malloc(). */
bool allocator_find(void);

static inline bool allocator_is_found(void)
{
	return __builtin_expect(allocator.is_found, 1) || allocator_find();
}

/* Then the program's calls never reach a preloaded library. */
bool allocator_is_in_executable(void);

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
