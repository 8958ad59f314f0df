#include "self/space/ranges.h"

#include "core/arch/syscall.h"

#include <errno.h>

/* A writer that was interrupted changes nothing more, so only other processors can use up the attempts. */
enum { ATTEMPTS = 64, LONGEST_CHAIN = 1 << 16 };

struct ranges fuw_stack_ranges, fuw_code_ranges;

/* Every other power of two, so that a search has fewer sizes to try. */
static uint32_t size_class(uint64_t size)
{
	const uint32_t bits = size <= 16 ? 4 : 64 - (uint32_t)__builtin_clzll(size - 1);

	return bits > 62 ? 63 : (bits + 1) & ~1u;
}

static struct range_bucket *bucket_for(struct range_bucket *buckets, uint32_t size_class, uint64_t cell)
{
	return &buckets[(cell * 64 + size_class) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RANGE_BUCKET_BITS)];
}

static bool search(const struct range_bucket *bucket, uint64_t address, struct range_view *view)
{
	for (uint32_t attempt = 0; attempt < ATTEMPTS; attempt++) {
		/* These loads pair with the releases below. */
		const uint64_t removals = atomic_load_explicit(&bucket->removals, memory_order_acquire);
		const struct range *range = atomic_load_explicit(&bucket->first, memory_order_acquire);

		for (uint32_t steps = 0; range && steps < LONGEST_CHAIN; steps++) {
			if (range_holds(range, address, view))
				return true;
			range = atomic_load_explicit(&range->next, memory_order_acquire);
		}
		/* A range that was removed and used again may have led us into another chain. */
		if (atomic_load_explicit(&bucket->removals, memory_order_relaxed) == removals)
			break;
	}
	return false;
}

bool fuw_ranges_find(const struct ranges *ranges, uint64_t address, struct range_view *view)
{
	/* Pairs with the release in fuw_ranges_add(), which has set the buckets by then. */
	uint64_t classes = atomic_load_explicit(&ranges->size_classes, memory_order_acquire);
	struct range_bucket *const buckets = atomic_load_explicit(&ranges->buckets, memory_order_relaxed);

	for (; classes; classes &= classes - 1) {
		const uint32_t n = (uint32_t)__builtin_ctzll(classes);

		if (search(bucket_for(buckets, n, address >> n), address, view) ||
		    search(bucket_for(buckets, n, (address >> n) - 1), address, view))
			return true;
	}
	return false;
}

static struct range *overlapping_in(const struct range_bucket *bucket, uint64_t start, uint64_t end)
{
	struct range *range = bucket->first;

	while (range && (range->start >= end || start >= range->end))
		range = range->next;
	return range;
}

struct range *fuw_ranges_overlapping(const struct ranges *ranges, uint64_t start, uint64_t end)
{
	for (uint64_t classes = ranges->size_classes; classes; classes &= classes - 1) {
		const uint32_t n = (uint32_t)__builtin_ctzll(classes);
		const uint64_t first = (start >> n) - 1, cells = ((end - 1) >> n) - first + 1;
		const bool searches_all = cells >> RANGE_BUCKET_BITS;

		for (uint64_t i = 0; i < cells && !(i >> RANGE_BUCKET_BITS); i++) {
			struct range *const found = overlapping_in(
				searches_all ? &ranges->buckets[i] : bucket_for(ranges->buckets, n, first + i), start,
				end);

			if (found)
				return found;
		}
	}
	return NULL;
}

int fuw_ranges_add(struct ranges *ranges, struct range *range, uint64_t start, uint64_t end)
{
	const uint32_t n = size_class(end - start);

	if (fuw_ranges_overlapping(ranges, start, end))
		return -EEXIST;
	if (!ranges->buckets)
		ranges->buckets = raw_map(sizeof(struct range_bucket) << RANGE_BUCKET_BITS);
	if (!ranges->buckets)
		return -ENOMEM;

	struct range_bucket *const bucket = bucket_for(ranges->buckets, n, start >> n);

	atomic_store_explicit(&range->start, start, memory_order_relaxed);
	atomic_store_explicit(&range->end, end, memory_order_relaxed);
	atomic_store_explicit(&range->next, bucket->first, memory_order_release);
	atomic_fetch_add_explicit(&range->version, 1, memory_order_release);
	atomic_store_explicit(&bucket->first, range, memory_order_release);
	if (!ranges->class_members[n]++)
		atomic_fetch_or_explicit(&ranges->size_classes, UINT64_C(1) << n, memory_order_release);
	return 0;
}

static struct range *unlink_from(struct range_bucket *bucket, uint64_t start)
{
	for (struct range *_Atomic *link = &bucket->first; *link; link = &(*link)->next) {
		struct range *const range = *link;

		if (range->start != start)
			continue;
		atomic_store_explicit(link, range->next, memory_order_release);
		atomic_fetch_add_explicit(&bucket->removals, 1, memory_order_release);
		return range;
	}
	return NULL;
}

struct range *fuw_ranges_remove(struct ranges *ranges, uint64_t start)
{
	for (uint64_t classes = ranges->size_classes; classes; classes &= classes - 1) {
		const uint32_t tried = (uint32_t)__builtin_ctzll(classes);
		struct range *const range = unlink_from(bucket_for(ranges->buckets, tried, start >> tried), start);

		if (!range)
			continue;

		const uint32_t n = size_class(range->end - start);

		if (!--ranges->class_members[n])
			atomic_fetch_and_explicit(&ranges->size_classes, ~(UINT64_C(1) << n), memory_order_release);
		atomic_fetch_add_explicit(&range->version, 1, memory_order_relaxed);
		/* Whoever sees a later write to this range sees the new version too. Pairs with range_is_current(). */
		atomic_thread_fence(memory_order_release);
		return range;
	}
	return NULL;
}
