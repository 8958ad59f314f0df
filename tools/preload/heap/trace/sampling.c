/* All in integers: floating point would depend on the program's rounding mode, and raise its exception flags. */
#include "preload/heap/trace/sampling.h"

#include "preload/heap/trace/allocator.h"

/* Chances are in units of 2^-64. */
#define CERTAIN UINT64_MAX
enum { POWER_COUNT = 40 };

/* A node stays in its bucket for good, and is used again while its address is 0. */
struct sample_node {
	_Atomic uint64_t address;
	struct sample sample;
	struct sample_node *next;
};

_Atomic uint8_t samples_in_bucket[SAMPLE_BUCKETS];
static struct sample_node *_Atomic *buckets;

/* The chance that 1, 2, 4 and so on trials all fail. */
static uint64_t failure_chances[POWER_COUNT];

static uint64_t times(uint64_t chance, uint64_t other)
{
	return (uint64_t)((unsigned __int128)chance * other >> 64);
}

bool sampling_start(uint64_t sample_bytes)
{
	buckets = own_allocate(SAMPLE_BUCKETS * sizeof *buckets);
	if (!buckets)
		return false;
	failure_chances[0] = CERTAIN - CERTAIN / sample_bytes;
	for (size_t i = 1; i < POWER_COUNT; i++)
		failure_chances[i] = times(failure_chances[i - 1], failure_chances[i - 1]);
	for (tracer.bucket_bits = 4; tracer.bucket_bits < 10 && sample_bytes >> tracer.bucket_bits > 512;)
		tracer.bucket_bits++;
	/* free() must not hand these to the allocator. */
	for (size_t offset = 0; offset < EARLY_BYTES; offset += 16)
		samples_in_bucket[sample_bucket((uintptr_t)early_memory + offset)] = UINT8_MAX;
	tracer.sample_bytes = sample_bytes;
	return true;
}

/* SplitMix64. */
static uint64_t next_random(void)
{
	uint64_t bits = this_thread.random += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

void sampling_start_thread(uint32_t number)
{
	this_thread.random = tracer.process_seed;
	this_thread.random = next_random() + number;
	this_thread.random = next_random();
	sampling_restart();
}

/* The longest run of failures whose chance is above a uniform number has the geometric distribution. */
void sampling_restart(void)
{
	const uint64_t limit = next_random();
	uint64_t chance = CERTAIN, failures = 0;

	for (size_t i = POWER_COUNT; i--;) {
		const uint64_t longer = times(chance, failure_chances[i]);
		const bool is_taken = longer > limit;

		chance = is_taken ? longer : chance;
		failures |= (uint64_t)is_taken << i;
	}
	this_thread.countdown = failures;
}

/* Rounding up by chance keeps the mean. */
static int64_t divide(uint64_t number, uint64_t chance)
{
	return (int64_t)((((unsigned __int128)number << 64) + times(next_random(), chance)) / chance);
}

struct amount sampling_estimate(uint64_t size)
{
	uint64_t all_fail = size + 1 < UINT64_C(1) << POWER_COUNT ? CERTAIN : 0;

	for (uint64_t rest = size + 1; rest && all_fail; rest &= rest - 1)
		all_fail = times(all_fail, failure_chances[__builtin_ctzll(rest)]);

	const uint64_t chance = CERTAIN - all_fail;

	if (!all_fail || !chance)
		return (struct amount){1, (int64_t)size};
	return (struct amount){divide(1, chance), divide(size, chance)};
}

static void count_in_bucket(size_t bucket, int change)
{
	for (uint8_t count = samples_in_bucket[bucket]; count != UINT8_MAX;)
		if (atomic_compare_exchange_weak(&samples_in_bucket[bucket], &count, (uint8_t)(count + change)))
			break;
}

static struct sample_node *take_node(size_t bucket, uint64_t address)
{
	struct sample_node *node = buckets[bucket];

	for (; node; node = node->next)
		if (!node->address && atomic_compare_exchange_strong(&node->address, &(uint64_t){0}, address))
			return node;
	node = own_allocate(sizeof *node);
	if (!node)
		return NULL;
	node->address = address;
	node->next = buckets[bucket];
	while (!atomic_compare_exchange_weak(&buckets[bucket], &node->next, node))
		continue;
	return node;
}

bool samples_add(uint64_t address, struct sample sample)
{
	struct sample_node *const node = take_node(sample_bucket(address), address);

	if (!node)
		return false;
	node->sample = sample;
	count_in_bucket(sample_bucket(address), 1);
	return true;
}

struct sample samples_remove(uint64_t address)
{
	const size_t bucket = sample_bucket(address);

	if (!address || !samples_in_bucket[bucket])
		return (struct sample){0};
	for (struct sample_node *node = buckets[bucket]; node; node = node->next) {
		if (node->address != address)
			continue;

		const struct sample sample = node->sample;

		node->address = 0;
		count_in_bucket(bucket, -1);
		return sample;
	}
	return (struct sample){0};
}
