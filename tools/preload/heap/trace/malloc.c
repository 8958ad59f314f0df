/* The malloc family. glibc's reallocarray(), strdup() and the like come here through malloc() and realloc(). */
#include "preload/heap/trace/calls.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static void *any_malloc(size_t size, const struct entry *entry)
{
	if (!allocator_is_found())
		return early_malloc(size);

	const struct allocator_call call = begin_call(size, 1, entry);

	return end_fresh_call(call, allocator.malloc(size));
}

void *traced_malloc(size_t size, const struct entry *entry)
{
	if (!is_plain_call() || UNLIKELY(this_thread.pending_site))
		return any_malloc(size, entry);
	this_thread.busy = 1;

	void *const block = allocator.malloc(size);

	if (LIKELY(block))
		record_block(block, (struct allocator_call){size, entry, 0, ALLOCATOR_GLIBC}, true);
	this_thread.busy = 0;
	return block;
}

void *traced_calloc(size_t count, size_t size, const struct entry *entry)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes))
		bytes = SIZE_MAX;
	if (!allocator_is_found())
		return early_malloc(bytes);
	/* Another allocator's calloc() may call malloc(), which would draw a second time. */
	if (allocator.kind == ALLOCATOR_GLIBC && sampling_skips(bytes))
		return allocator.calloc(count, size);

	const struct allocator_call call = begin_call(bytes, 1, entry);

	return end_call(call, allocator.calloc(count, size));
}

static inline void *allocate_aligned(void *(*const *next)(size_t, size_t), size_t alignment, size_t size,
				     const struct entry *entry)
{
	if (!allocator_is_found())
		return NULL;

	const struct allocator_call call = begin_call(size, alignment, entry);

	return end_fresh_call(call, (*next)(alignment, size));
}

void *traced_aligned_alloc(size_t alignment, size_t size, const struct entry *entry)
{
	return allocate_aligned(&allocator.aligned_alloc, alignment, size, entry);
}

void *traced_memalign(size_t alignment, size_t size, const struct entry *entry)
{
	return allocate_aligned(&allocator.memalign, alignment, size, entry);
}

static void *next_valloc(size_t alignment, size_t size)
{
	(void)alignment;
	return allocator.valloc(size);
}

static void *next_pvalloc(size_t alignment, size_t size)
{
	(void)alignment;
	return allocator.pvalloc(size);
}

void *traced_valloc(size_t size, const struct entry *entry)
{
	return allocate_aligned(&(void *(*)(size_t, size_t)){next_valloc}, 1, size, entry);
}

void *traced_pvalloc(size_t size, const struct entry *entry)
{
	return allocate_aligned(&(void *(*)(size_t, size_t)){next_pvalloc}, 1, size, entry);
}

int traced_posix_memalign(void **result, size_t alignment, size_t size, const struct entry *entry)
{
	if (!allocator_is_found())
		return ENOMEM;

	const struct allocator_call call = begin_call(size, alignment, entry);
	const int error = allocator.posix_memalign(result, alignment, size);

	end_fresh_call(call, error ? NULL : *result);
	return error;
}

static void *move_early_block(const char *old, size_t size, const struct entry *entry)
{
	const size_t most = (size_t)(early_memory + EARLY_BYTES - old);
	void *const block = traced_malloc(size, entry);

	return block ? memmove(block, old, size < most ? size : most) : NULL;
}

void *traced_realloc(void *old, size_t size, const struct entry *entry)
{
	if (is_surely_no_sample(old) && allocator.kind == ALLOCATOR_GLIBC && sampling_skips(size))
		return allocator.realloc(old, size);
	if (is_early(old))
		return move_early_block(old, size, entry);
	if (!allocator_is_found())
		return early_malloc(size);

	/* The program may have used the old block's slack. */
	const bool erases_rest = old && tracer.erases_whole_blocks &&
				 range_holds(allocator.module, (uintptr_t)allocator.malloc_usable_size);
	const size_t kept_bytes = erases_rest ? allocator.malloc_usable_size(old) : size;
	const struct block_move move = begin_move(old);
	const struct allocator_call call = begin_call(size, 1, entry);
	void *const block = allocator.realloc(old, size);

	if (block && kept_bytes && kept_bytes < size)
		erase_stale_pointers(block, kept_bytes, size);
	end_move(&move, block || !size, call, block);
	return block;
}

/* Both we and the allocator are likely to miss the cache: let the two waits overlap. */
__attribute__((noinline)) static void any_free(void *block)
{
	if (is_early(block) || !allocator_is_found())
		return;
	__builtin_prefetch(block, 1);
	note_free(block);
	allocator.free(block);
}

/* With no thread to take the address, the allocator can work while the slot is on its way. */
__attribute__((noinline)) static void lone_free(void *block)
{
	uint32_t *const slot = blocks_slot((uintptr_t)block);

	if (UNLIKELY(!slot)) {
		any_free(block);
		return;
	}
	__builtin_prefetch(slot, 1);
	allocator.free(block);
	note_free_of((uintptr_t)block, slot);
	/* A search that comes while the slot is full must find a pointer. */
	__asm__ volatile("" : : "r"(block) : "memory");
}

REPLACEMENT void free(void *block)
{
	if (is_surely_no_sample(block))
		allocator.free(block);
	else if (is_alone() && is_plain_call() && LIKELY(!is_early(block)))
		lone_free(block);
	else
		any_free(block);
}

REPLACEMENT size_t malloc_usable_size(void *block)
{
	if (!allocator_is_found())
		return 0;
	note_measure();
	return allocator.malloc_usable_size(block);
}

/* C23 allows the sizes to be ignored, and most allocators have no definition to pass them to. */
REPLACEMENT void free_sized(void *block, size_t size)
{
	(void)size;
	free(block);
}

REPLACEMENT void free_aligned_sized(void *block, size_t alignment, size_t size)
{
	(void)alignment;
	free_sized(block, size);
}
