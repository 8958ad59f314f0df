/* What a traced process adds up, in the memory that it shares with the fastunwind command. */
#ifndef FUW_PRELOAD_HEAP_FIGURES_H
#define FUW_PRELOAD_HEAP_FIGURES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Decimal numbers with commas between them: depth, bytes for each sample or 0, seed, --mmap, and whether leaks matter
 * most. */
#define SETTINGS_VARIABLE "FASTUNWIND_HEAP"
enum { DEFAULT_DEPTH = 512, LANE_COUNT = 32, MOST_SAMPLE_BYTES = 1 << 30 };

struct amount {
	int64_t blocks, bytes;
};

struct running_sum {
	_Atomic int64_t blocks, bytes;
};

/* The figures of one stack, for the threads of one lane. */
struct site {
	struct running_sum allocated, short_lived;
	_Atomic int64_t live_bytes, bytes_before_phase;
	_Atomic uint32_t live_blocks, blocks_before_phase;
	_Atomic uint64_t phase; /* the last in which the live amount changed */
};

struct site_key {
	uint32_t stack : 24; /* from live_stack() */
	uint32_t stop : 3;   /* enum fuw_stop */
	uint32_t is_mapping : 1;
	uint32_t lane : 5;
	uint32_t next : 27; /* another site of the same stack, or 0 */
};

/* What the search says of a block. */
enum block_verdict { VERDICT_LEAKED, VERDICT_INDIRECT, VERDICT_POSSIBLE, VERDICT_REACHABLE, VERDICT_KINDS };

struct verdicts {
	struct amount of[VERDICT_KINDS];
};

/* The first of every eight records holds the keys of the seven sites that follow. */
enum { GROUP_RECORDS = 8, MOST_RECORDS = 1 << 24 };

union figures_record {
	struct site site;
	struct site_key keys[GROUP_RECORDS];
	struct verdicts verdicts;
};
_Static_assert(sizeof(union figures_record) == 64, "a site takes one cache line, which no other lane writes");

enum search_state {
	SEARCH_NOT_STARTED,
	SEARCH_UNDER_WAY,
	SEARCH_DONE,
	SEARCH_NO_MEMORY,
	SEARCH_NO_PROC,
	SEARCH_NO_DESCRIPTOR,
	SEARCH_NO_ACCESS,
	SEARCH_THREADS_RUN,
	SEARCH_NOT_DUMPABLE,
	SEARCH_IN_REALLOC,
	SEARCH_TOO_EARLY
};

/* Calls that may have passed us by. */
enum blind_spot {
	BLIND_MALLOC_IN_PROGRAM = 1,
	BLIND_MALLOC_AHEAD = 2, /* in figures.other_allocator */
	BLIND_DEEPBIND = 4,
	BLIND_DLMOPEN = 8,
	BLIND_DLMOPEN_CONSTRUCTORS = 16,
	BLIND_OWN_CALLS = 32, /* those that the allocator has beside the standard ones */
	BLIND_UNKNOWN_CALLS = 64,
	BLIND_SECOND_ALLOCATOR = 128, /* its free memory is taken for the program's */
	BLIND_INHERITED = 256
};

/*
 * The peak of all processes together. Credit is bytes that were freed since the peak and not allocated again, so an
 * allocation that finds none makes a new peak. Each lane keeps a little credit, and the rest lies in the pool.
 */
struct ledger {
	/* Odd while the heap is at its largest so far; even from the next free until it is larger still. */
	_Atomic uint64_t phase;
	_Atomic uint32_t process_count; /* of all that ever joined */
	_Atomic int32_t last_joined;	/* its process id, until it leaves */
	atomic_bool is_searching;	/* the command is, for a snapshot */
	_Alignas(128) _Atomic int64_t pool;
};

/* Threads take turns in choosing a lane. Each has its own sites, so threads seldom write to the same memory. */
struct lane {
	_Alignas(64) _Atomic int64_t credit;
};

struct figures {
	_Atomic uint32_t record_count;
	_Atomic uint32_t search; /* enum search_state */
	/* The verdicts on the sites below judged_count are as many records, from first_verdict on. */
	_Atomic uint32_t first_verdict, judged_count;
	_Atomic uint32_t blind_spots; /* enum blind_spot */
	atomic_bool uses_own_ledger;  /* it cannot reach the common one */
	atomic_bool has_left_ledger;
	_Atomic uint64_t last_phase;				     /* as it left */
	_Atomic uint64_t blocks_without_memory, blocks_without_slot; /* counted, but not followed until their free */
	_Atomic uint64_t own_bytes;				     /* the tracer's private memory */
	uint64_t inventory;					     /* the address of its struct inventory */
	char other_allocator[128];
	struct ledger own_ledger;
	struct lane lanes[LANE_COUNT];
	union figures_record records[];
};

static inline size_t figures_size(size_t record_count)
{
	return sizeof(struct figures) + record_count * sizeof(union figures_record);
}

/* Then a block that seems lost may have been freed, or be pointed to from one that we do not know. */
static inline bool may_have_missed_calls(const struct figures *figures)
{
	return figures->blocks_without_memory || figures->blocks_without_slot ||
	       figures->blind_spots & ~(uint32_t)(BLIND_DLMOPEN | BLIND_DLMOPEN_CONSTRUCTORS | BLIND_SECOND_ALLOCATOR);
}

/* The first site at or after a record's position. Use it to step through the records. */
static inline uint32_t site_from(const struct figures *figures, uint32_t position)
{
	const uint32_t first_verdict = figures->first_verdict, judged_count = figures->judged_count;

	if (position - first_verdict < judged_count && first_verdict + judged_count > position)
		position = first_verdict + judged_count;
	return position % GROUP_RECORDS ? position : position + 1;
}

static inline struct site_key site_key_at(const struct figures *figures, uint32_t position)
{
	return figures->records[position - position % GROUP_RECORDS].keys[position % GROUP_RECORDS];
}

static inline struct amount site_live(const struct site *site)
{
	return (struct amount){site->live_blocks, site->live_bytes};
}

static inline struct amount site_at_peak(const struct site *site, uint64_t phase)
{
	return phase % 2 == 0 && site->phase == phase
		       ? (struct amount){site->blocks_before_phase, site->bytes_before_phase}
		       : site_live(site);
}

/* Gives the phase that it is in afterwards. */
static inline uint64_t ledger_enter(struct ledger *ledger, bool at_peak)
{
	uint64_t phase = ledger->phase;

	if (phase % 2 == at_peak || !atomic_compare_exchange_strong(&ledger->phase, &phase, phase + 1))
		return phase;
	return phase + 1;
}

/* The end of a process frees all that it holds. Gives the phase, which stays the same until there is a new peak. */
static inline uint64_t ledger_leave(struct ledger *ledger, const struct figures *figures, uint32_t record_count)
{
	const uint64_t phase = ledger_enter(ledger, false);
	uint64_t held = 0;

	for (size_t i = 0; i < LANE_COUNT; i++)
		held += (uint64_t)figures->lanes[i].credit;
	for (uint32_t at = 0; (at = site_from(figures, at)) < record_count; at++)
		held += (uint64_t)figures->records[at].site.live_bytes;
	ledger->pool += (int64_t)held;
	return phase;
}

#endif
