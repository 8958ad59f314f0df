/*
 * A set of address ranges that captures search without a lock while one writer at a time changes it.
 *
 * A range of at most 2^n bytes is chained in the bucket of its start divided by 2^n, so a search looks at two buckets
 * for each size in use. A range's memory is never unmapped, only used again, and its version tells when.
 */
#ifndef FUW_SELF_SPACE_RANGES_H
#define FUW_SELF_SPACE_RANGES_H

#include "core/base/compiler.h"
#include "core/cfi/cfi.h"
#include "fastunwind.h"

#include <stdatomic.h>

struct range {
	_Atomic uint32_t version; /* odd while the range is in a set */
	_Atomic uint64_t start, end;
	struct range *_Atomic next;
};

struct range_bucket {
	struct range *_Atomic first;
	_Atomic uint64_t removals;
};

enum { RANGE_BUCKET_BITS = 16 };

struct ranges {
	struct range_bucket *_Atomic buckets; /* mapped for the first range */
	_Atomic uint64_t size_classes;	      /* bit n: there are ranges of that n */
	size_t class_members[64];
};

/* A range as it was at one moment. */
struct range_view {
	const struct range *range;
	uint64_t start, end;
	uint32_t version;
};

/* Registered code. Its CFI is a copy in memory that is never unmapped either. */
struct registered_code {
	struct range range;
	struct cfi cfi;
	char name[FUW_CODE_NAME_MAX];
};

extern HIDDEN struct ranges fuw_stack_ranges, fuw_code_ranges;

/* Whether what was read of the range since the view was taken belongs to that view. */
static inline bool range_is_current(const struct range_view *view)
{
	/* Pairs with the fence in fuw_ranges_remove(). */
	atomic_thread_fence(memory_order_acquire);
	return atomic_load_explicit(&view->range->version, memory_order_relaxed) == view->version;
}

static inline bool range_holds(const struct range *range, uint64_t address, struct range_view *view)
{
	view->range = range;
	/* Pairs with the release in fuw_ranges_add(). */
	view->version = atomic_load_explicit(&range->version, memory_order_acquire);
	view->start = atomic_load_explicit(&range->start, memory_order_relaxed);
	view->end = atomic_load_explicit(&range->end, memory_order_relaxed);
	return address >= view->start && address < view->end && view->version & 1 && range_is_current(view);
}

/* Signal-safe. */
bool fuw_ranges_find(const struct ranges *ranges, uint64_t address, struct range_view *view);

/* For the writer. Any range of the set that overlaps that one, or NULL. */
struct range *fuw_ranges_overlapping(const struct ranges *ranges, uint64_t start, uint64_t end);

/* For the writer. Gives 0, -ENOMEM, or -EEXIST when it overlaps one that is in the set. */
int fuw_ranges_add(struct ranges *ranges, struct range *range, uint64_t start, uint64_t end);

/* For the writer. Gives the range that started there, which may be used again at once, or NULL. */
struct range *fuw_ranges_remove(struct ranges *ranges, uint64_t start);

#endif
