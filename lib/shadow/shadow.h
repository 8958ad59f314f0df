/*
 * A thread's shadow stack: a record for each instrumented function that it has entered, outermost first.
 *
 * longjmp, exceptions and fibers skip hooks, and uninstrumented code has none, so a record may be stale or missing.
 * Records are therefore only a place to remember ids: which one called which is proved by the unwinder, once for each
 * kind of call. Entering a function drops all records at or below its stack pointer, so the record that fits a live
 * frame is never that of an earlier call.
 */
#ifndef FUW_SHADOW_SHADOW_H
#define FUW_SHADOW_SHADOW_H

#include "core/arch/entry.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Enough for a stack of 8 MiB. */
enum { SHADOW_CAPACITY = 1 << 18 };

struct record {
	uint64_t pc, sp, fp; /* as the function called the hook */
	uint64_t return_address;
	uint64_t depot_serial; /* 0 until it has an id */
	uint32_t id;	       /* of the stack from return_address outwards */
	uint32_t inlined;      /* functions that have been entered within this frame */
};

struct shadow {
	struct record *records;
	uint64_t owner; /* 0, or the stack pointer of the hook or query that is using the records */
	uint32_t count;
	uint32_t overflow; /* functions entered since the records ran out */
	bool is_off;
};

extern __thread struct shadow fuw_shadow __attribute__((tls_model("initial-exec")));

static inline struct record record_of(const struct entry *entry, uint64_t return_address)
{
	return (struct record){entry->pc, (uintptr_t)(entry + 1), entry->fp, return_address, 0, 0, 0};
}

/* True when the owner is gone, because a signal handler jumped out of it. */
bool fuw_shadow_take_over(uint64_t sp);

/* Gives the thread its records, if it can. */
bool fuw_shadow_create(void);

/* False in a signal handler that has interrupted the owner, which must then do without. */
static inline bool shadow_take(uint64_t sp)
{
	if (__builtin_expect(fuw_shadow.owner != 0, 0) && !fuw_shadow_take_over(sp))
		return false;
	fuw_shadow.owner = sp;
	atomic_signal_fence(memory_order_seq_cst);
	return true;
}

static inline void shadow_release(void)
{
	atomic_signal_fence(memory_order_seq_cst);
	fuw_shadow.owner = 0;
}

static inline void shadow_cut(uint32_t count)
{
	fuw_shadow.count = count;
	fuw_shadow.overflow = 0;
	atomic_signal_fence(memory_order_seq_cst);
}

/* Drops the records below sp. False above the outermost, as on a signal stack: that says nothing of them. */
static inline bool shadow_drop_below(uint64_t sp)
{
	const struct record *const records = fuw_shadow.records;
	uint32_t count = fuw_shadow.count;

	if (__builtin_expect(!count || records[count - 1].sp >= sp, 1))
		return true;
	if (records[0].sp < sp)
		return false;
	while (records[count - 1].sp < sp)
		count--;
	shadow_cut(count);
	return true;
}

#pragma GCC visibility pop

#endif
