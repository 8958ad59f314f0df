/* All that the search for leaks knows of a process, beside its memory. For a snapshot, the command reads it. */
#ifndef FUW_PRELOAD_HEAP_STORE_INVENTORY_H
#define FUW_PRELOAD_HEAP_STORE_INVENTORY_H

#include "preload/heap/store/page_set.h"

/* Blocks at odd multiples of 8 have a plane of their own, which most allocators never bring into use. */
enum { PLANE_COUNT = 2 };

/* One for each namespace of the loader. */
enum { MOST_LIBCS = 16 };

/* The room that an allocator adds at the end of a block. A program that asks for its size may keep pointers there. */
enum slack { SLACK_UNUSED, SLACK_BY_GLIBC_HEAD, SLACK_BY_SIZE_CLASS };

struct inventory {
	struct sparse blocks[PLANE_COUNT]; /* see blocks.h */
	_Atomic uint64_t leaf_count;	   /* of both planes */
	uint64_t inherited_leaf_count;
	uint32_t first_site; /* lower ones belong to the process that this was forked from */
	/* A page that was written once, after the last fork. While no other process shares it, none shares a later one.
	 */
	uint64_t fork_witness;
	/* realloc() has left an inherited block in its place, so pages from before the fork may point to one of ours.
	 */
	_Atomic bool has_adopted_block;
	_Atomic enum slack slack;

	/* Sets of pages. Outside its live blocks, an allocator's memory holds stale pointers that would hide leaks. */
	struct sparse arenas;
	struct sparse arena_signs;   /* a block lay there, so it may be part of a heap that glibc mapped for threads */
	struct sparse program_break; /* what the program took with sbrk() for itself */
	struct sparse thread_pages;  /* where the struct traced_thread of a thread lay */

	struct own_chunk *_Atomic last_chunk;
	struct address_range allocator; /* its module, if that is nothing else */
	struct address_range libcs[MOST_LIBCS];
	uint64_t program_end;
	uint64_t main_stack; /* where the arguments start; 0 until our constructor has run */

	/* From the thread pointer to struct traced_thread, and to glibc's descriptor of the thread. */
	uint64_t thread_offset, descriptor_offset;
	uint32_t descriptor_size, list_offset; /* as glibc tells debuggers; 0 when it does not */
};

/* Of this process. */
extern struct inventory inventory __attribute__((visibility("hidden")));

static inline bool is_in_libc(const struct inventory *known, uint64_t address)
{
	for (size_t i = 0; i < MOST_LIBCS; i++)
		if (range_holds(known->libcs[i], address))
			return true;
	return false;
}

/* The tracer's thread-local variables. */
struct traced_thread {
	/* How many more bytes pass before the next sample; always 0 without --sample. entry.S wants it first. */
	uint64_t countdown;
	/* Its own address, scrambled, once the thread has a lane: how the search finds the stacks of ended threads. */
	uint64_t mark;
	/* The last allocation. The address is inverted, or the search would take it for a pointer. */
	uint64_t last_block, countdown_after_last;
	uint64_t random;
	/* An operator new whose block has yet to be allocated, or 0. */
	uint64_t pending_size;
	uint32_t pending_site;
	uint8_t lane;
	uint8_t busy;	     /* above 0, allocations are the allocator's or ours */
	bool is_moving;	     /* inside realloc(), where the search could not follow the block's pointers */
	bool must_terminate; /* SIGTERM came meanwhile */
};

static inline uint64_t thread_mark(uint64_t address)
{
	return address ^ UINT64_C(0xd1b54a32d192ed03);
}

#endif
