/* The malloc family. glibc's reallocarray(), strdup() and the like come here through malloc() and realloc(). */
#include "preload/heap/trace/malloc.h"

#include "core/arch/syscall.h"
#include "preload/heap/trace/allocator.h"
#include "preload/heap/trace/sites.h"
#include "preload/heap/trace/tally.h"
#include "preload/heap/trace/tracer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* One call of the allocator, which may call other members of the family. */
struct call {
	uint32_t site; /* 0: not traced */
	size_t size;
};

/* What operator new adds for an empty or an aligned block is not the program's doing. */
static inline size_t size_asked_of_new(size_t size, size_t alignment)
{
	return size - this_thread.pending_size <= alignment ? this_thread.pending_size : size;
}

static inline struct call begin(size_t size, size_t alignment, const struct entry *entry)
{
	struct call call = {0, size};

	if (this_thread.busy || !tracer_is_ready()) {
		this_thread.busy++;
		return call;
	}
	this_thread.busy++;
	if (this_thread.pending_site && size >= this_thread.pending_size)
		call = (struct call){this_thread.pending_site, size_asked_of_new(size, alignment)};
	else
		call.site = site_of_caller(entry);
	this_thread.pending_site = 0;
	return call;
}

static inline void *end(struct call call, void *block)
{
	if (call.site && block)
		tally_allocation(block, call.size, call.site);
	this_thread.busy--;
	return block;
}

/* Allocators leave the links of their free lists at the start of a block, where they would hide leaks. */
static inline void erase_links(void *block, size_t size)
{
	uint64_t *const words = block;

	for (size_t i = 0; i < 4 && i < size / sizeof *words; i++)
		words[i] = (words[i] ^ (uintptr_t)block) >> 36 ? words[i] : 0;
}

static inline void *end_fresh(struct call call, void *block)
{
	if (call.site && block)
		erase_links(block, call.size);
	return end(call, block);
}

void note_fresh_block(void *block, size_t size, uint32_t site)
{
	this_thread.busy++;
	end_fresh((struct call){site, size}, block);
}

void note_free(const void *block)
{
	/* Even for NULL: every thread frees that as it ends, and so gets its mark. */
	const bool is_traced = tracer_is_ready();
	const struct block removed = blocks_remove((uintptr_t)block);

	if (is_traced && removed.bits)
		tally_free(removed);
}

void *traced_malloc(size_t size, const struct entry *entry)
{
	if (!allocator_is_found())
		return early_malloc(size);

	const struct call call = begin(size, 1, entry);

	return end_fresh(call, allocator.malloc(size));
}

void *traced_calloc(size_t count, size_t size, const struct entry *entry)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes))
		bytes = SIZE_MAX;
	if (!allocator_is_found())
		return early_malloc(bytes);

	const struct call call = begin(bytes, 1, entry);

	return end(call, allocator.calloc(count, size));
}

static inline void *allocate_aligned(void *(*const *next)(size_t, size_t), size_t alignment, size_t size,
				     const struct entry *entry)
{
	if (!allocator_is_found())
		return NULL;

	const struct call call = begin(size, alignment, entry);

	return end_fresh(call, (*next)(alignment, size));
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

	const struct call call = begin(size, alignment, entry);
	const int error = allocator.posix_memalign(result, alignment, size);

	end_fresh(call, error ? NULL : *result);
	return error;
}

/* The search cannot follow the pointers in a block that is being moved, so the two wait for each other. */
static _Atomic int64_t *begin_move(void)
{
	_Atomic int64_t *const moving = &tracer.process->lanes[this_thread.lane].moving;

	for (++*moving; tracer.process->is_searching; ++*moving) {
		--*moving;
		RAW_SYSCALL(SYS_sched_yield);
	}
	return moving;
}

static void *move_early_block(const char *old, size_t size, const struct entry *entry)
{
	const size_t most = (size_t)(early_memory + EARLY_BYTES - old);
	void *const block = traced_malloc(size, entry);

	return block ? memmove(block, old, size < most ? size : most) : NULL;
}

void *traced_realloc(void *old, size_t size, const struct entry *entry)
{
	if (is_early(old))
		return move_early_block(old, size, entry);
	if (!allocator_is_found())
		return early_malloc(size);

	const struct call call = begin(size, 1, entry);
	_Atomic int64_t *const moving = call.site ? begin_move() : NULL;
	const uint64_t address = (uintptr_t)old;
	const struct block removed = blocks_remove(address);
	void *const block = allocator.realloc(old, size);

	if (removed.bits && !block && size)
		*blocks_claim(address) = removed;
	else if (removed.bits && tracer_is_ready())
		tally_free(removed);
	if (old)
		end(call, block);
	else
		end_fresh(call, block);
	if (moving)
		--*moving;
	return block;
}

__attribute__((visibility("default"))) void free(void *block)
{
	if (is_early(block) || !allocator_is_found())
		return;
	/* Both we and the allocator are likely to miss the cache: let the two waits overlap. */
	__builtin_prefetch(block);
	note_free(block);
	allocator.free(block);
}

/* C23 allows the sizes to be ignored, and most allocators have no definition to pass them to. */
__attribute__((visibility("default"))) void free_sized(void *block, size_t size)
{
	(void)size;
	free(block);
}

__attribute__((visibility("default"))) void free_aligned_sized(void *block, size_t alignment, size_t size)
{
	(void)alignment;
	free_sized(block, size);
}
