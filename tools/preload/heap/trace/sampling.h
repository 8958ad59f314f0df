/*
 * --sample. Each byte of a block, and one more so that an empty block has a chance too, is a trial that succeeds once
 * in sample_bytes. A block with a success is recorded, and stands for 1 / (its chance) blocks of its size.
 */
#ifndef FUW_PRELOAD_HEAP_TRACE_SAMPLING_H
#define FUW_PRELOAD_HEAP_TRACE_SAMPLING_H

#include "preload/heap/trace/tracer.h"

#pragma GCC visibility push(hidden)

enum { SAMPLE_BUCKETS = 1 << 16 };

/* How many live samples each bucket has. One that has had 255 stays there. */
extern _Atomic uint8_t samples_in_bucket[SAMPLE_BUCKETS];

/* A bucket takes a stretch of addresses that seldom has a sample, so that few cache lines serve the whole heap. */
static inline size_t sample_bucket(uint64_t address)
{
	return (address >> tracer.bucket_bits) % SAMPLE_BUCKETS;
}

/* Always false without --sample. */
ALWAYS_INLINE bool is_surely_no_sample(const void *block)
{
	return tracer.sample_bytes &&
	       !atomic_load_explicit(&samples_in_bucket[sample_bucket((uintptr_t)block)], memory_order_relaxed);
}

/* False when there is no memory. */
bool sampling_start(uint64_t sample_bytes);
void sampling_start_thread(uint32_t number);

/* Draws the bytes until the next sample. */
void sampling_restart(void);

/* Counts the allocation's trials, and gives whether all fail. Always false without --sample. entry.S has a copy. */
ALWAYS_INLINE bool sampling_skips(uint64_t size)
{
	if (this_thread.countdown <= size)
		return false;
	this_thread.countdown -= size + 1;
	return true;
}

struct sample {
	uint32_t site; /* 0: there is none */
	struct amount amount;
};

/* What a block that was chosen stands for. */
struct amount sampling_estimate(uint64_t size);

/* False when there is no memory. */
bool samples_add(uint64_t address, struct sample sample);
struct sample samples_remove(uint64_t address);

#pragma GCC visibility pop

#endif
