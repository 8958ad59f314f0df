/* What happens around one call of an allocator, whichever way it came. */
#ifndef FUW_PRELOAD_HEAP_TRACE_CALLS_H
#define FUW_PRELOAD_HEAP_TRACE_CALLS_H

#include "preload/heap/store/blocks.h"
#include "preload/heap/trace/sampling.h"
#include "preload/heap/trace/sites.h"
#include "preload/heap/trace/tally.h"

#pragma GCC visibility push(hidden)

/* The allocator may call other members of the family meanwhile. */
struct allocator_call {
	size_t size;
	const struct entry *entry; /* NULL: not traced */
	uint32_t site;		   /* 0 unless operator new has found it */
	enum allocator_kind kind;
};

/* A block on its way through realloc(). */
struct block_move {
	uint64_t address;
	struct sample taken;
	bool is_short_lived, holds_search;
};

/* Takes every case. */
void record_any_block(uint64_t address, struct heap_block block, enum allocator_kind kind);
void note_sampled_free(uint64_t address);

/* Before begin_call(), and in place of end_call(). `is_gone`: the old block is no more. */
struct block_move begin_move(const void *old);
void end_move(const struct block_move *move, bool is_gone, struct allocator_call call, void *block);

/* What operator new adds for an empty or an aligned block is not the program's doing. */
ALWAYS_INLINE size_t size_asked_of_new(size_t size, size_t alignment)
{
	return size - this_thread.pending_size <= alignment ? this_thread.pending_size : size;
}

ALWAYS_INLINE struct allocator_call begin_call(size_t size, size_t alignment, const struct entry *entry)
{
	struct allocator_call call = {size, NULL, 0, allocator.kind};
	const bool is_chosen = tracer_is_ready() && !sampling_skips(size);

	if (this_thread.busy++ == 0 && is_chosen) {
		call.entry = entry;
		if (this_thread.pending_site && size >= this_thread.pending_size) {
			call.site = this_thread.pending_site;
			call.size = size_asked_of_new(size, alignment);
		}
		this_thread.pending_site = 0;
	}
	/* Also for a call that is not the program's: a success that were kept would favour the next one. */
	if (is_chosen && tracer.sample_bytes)
		sampling_restart();
	return call;
}

/* Allocators leave the links of their free lists at the start of a block, where they would hide leaks. */
ALWAYS_INLINE void erase_link(uint64_t *words, size_t position)
{
	words[position] = choose((words[position] ^ (uintptr_t)words) >> 36, words[position], 0);
}

/* Every untagged block of glibc's has room for three words, which saves a branch on the size. */
ALWAYS_INLINE void erase_links(void *block, struct allocator_call call)
{
	if (call.kind == ALLOCATOR_GLIBC && without_tag((uintptr_t)block) == (uintptr_t)block) {
		erase_link(block, 0);
		erase_link(block, 1);
		erase_link(block, 2);
		erase_link(block, 2 + (call.size >= 32));
		return;
	}
	for (size_t i = 0; i < 4 && i < call.size / sizeof(uint64_t); i++)
		erase_link(block, i);
}

/* What a block's last owner left there would hide leaks too. It takes time, and so is done on request. */
void erase_stale_pointers(void *block, size_t from, size_t size);

/* `is_fresh`: its contents are undefined. */
ALWAYS_INLINE void record_block(void *block, struct allocator_call call, bool is_fresh)
{
	const uint64_t address = (uintptr_t)block;
	uint32_t *const slot = blocks_slot(address);

	/* Both are likely to miss the cache, and can arrive during the capture. */
	__builtin_prefetch(slot, 1);
	__builtin_prefetch(block, 1);

	const uint32_t site = call.site ? call.site : site_of_caller(call.entry);

	if (UNLIKELY(!site))
		return;
	if (is_fresh && UNLIKELY(tracer.erases_whole_blocks))
		erase_stale_pointers(block, 0, call.size);
	else if (is_fresh)
		erase_links(block, call);
	this_thread.last_block = ~address;
	if (UNLIKELY(!slot) || UNLIKELY(slot_starts_block(slot)) ||
	    UNLIKELY(address % PAGE_BYTES + call.size > PAGE_BYTES)) {
		record_any_block(address, (struct heap_block){call.size, site}, call.kind);
		return;
	}
	slot_write(slot, (struct heap_block){call.size, site});
	tally_allocation(site, (struct amount){1, (int64_t)call.size});
}

ALWAYS_INLINE void *end_call(struct allocator_call call, void *block)
{
	if (call.entry && LIKELY(block))
		record_block(block, call, false);
	this_thread.busy--;
	return block;
}

/* For a block whose contents are undefined. */
ALWAYS_INLINE void *end_fresh_call(struct allocator_call call, void *block)
{
	if (call.entry && LIKELY(block))
		record_block(block, call, true);
	this_thread.busy--;
	return block;
}

/* The program has asked how large a block really is. */
ALWAYS_INLINE void note_measure(void)
{
	if (PEEK(&inventory.slack) == SLACK_UNUSED)
		inventory.slack = allocator.kind == ALLOCATOR_GLIBC ? SLACK_BY_GLIBC_HEAD : SLACK_BY_SIZE_CLASS;
}

/* The slot is from blocks_slot(). */
ALWAYS_INLINE void note_free_of(uint64_t address, uint32_t *slot)
{
	const struct heap_block block = slot_take(slot);

	if (LIKELY(block.site))
		tally_free(block.site, (struct amount){1, (int64_t)block.size}, this_thread.last_block == ~address);
	else if (tracer.sample_bytes)
		note_sampled_free(address);
}

/* Call it before the block is handed back, when no other thread can be given its address yet. */
ALWAYS_INLINE void note_free(const void *block)
{
	/* Even for NULL: every thread frees that as it ends, and so gets its mark. */
	if (tracer_is_ready())
		note_free_of((uintptr_t)block, blocks_slot((uintptr_t)block));
}

#pragma GCC visibility pop

#endif
