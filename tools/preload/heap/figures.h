/* What a traced process adds up, in the memory that it shares with the fastunwind command. */
#ifndef FUW_PRELOAD_HEAP_FIGURES_H
#define FUW_PRELOAD_HEAP_FIGURES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DEPTH_VARIABLE "FASTUNWIND_HEAP_DEPTH"
enum { DEFAULT_DEPTH = 512 };

struct amount {
	_Atomic int64_t blocks, bytes;
};

struct site_key {
	uint32_t stack : 24; /* from live_stack() */
	uint32_t stop : 3;   /* enum fuw_stop */
	uint32_t lane : 5;
};

/* The figures of one stack, for the threads of one lane. */
struct site {
	struct site_key key;
	uint32_t next; /* another site of the same stack, or 0 */
	struct amount allocated, live;
	struct amount before_phase; /* what was live when `phase` began */
	_Atomic uint64_t phase;	    /* the last in which `live` changed */
};
_Static_assert(sizeof(struct site) == 64, "lanes must not share a cache line");

/* What the search at exit says of a block. */
enum verdict { VERDICT_LEAKED, VERDICT_INDIRECT, VERDICT_POSSIBLE, VERDICT_REACHABLE, VERDICT_KINDS };

struct verdicts {
	struct amount of[VERDICT_KINDS];
};

enum search_state {
	SEARCH_NOT_STARTED,
	SEARCH_UNDER_WAY,
	SEARCH_DONE,
	SEARCH_NO_MEMORY,
	SEARCH_NO_PROC,
	SEARCH_THREADS_RUN
};

/* The sites follow, and then as many struct verdicts. */
struct figures {
	/* Odd while the heap is at its largest so far; even from the next free until it is larger still. */
	_Atomic uint64_t phase;
	_Alignas(64) _Atomic uint32_t site_end;
	uint32_t first_site;		   /* lower ones belong to the process that this was forked from */
	_Atomic uint32_t search;	   /* enum search_state */
	uint32_t has_own_malloc;	   /* the executable defines it, so it is not traced */
	_Atomic uint64_t untracked_blocks; /* counted, but not followed until they are freed */
	_Alignas(64) struct site sites[];
};

static inline size_t figures_size(size_t capacity)
{
	return sizeof(struct figures) + capacity * (sizeof(struct site) + sizeof(struct verdicts));
}

static inline size_t figures_capacity(size_t size)
{
	return (size - figures_size(0)) / (figures_size(1) - figures_size(0));
}

static inline struct verdicts *figures_verdicts(const struct figures *figures, size_t capacity)
{
	return (struct verdicts *)&figures->sites[capacity];
}

static inline const struct amount *site_at_peak(const struct site *site, uint64_t phase)
{
	return phase % 2 == 0 && site->phase == phase ? &site->before_phase : &site->live;
}

#endif
