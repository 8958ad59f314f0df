/* Cache words, and the claim that no content of a cache can change a stack. The truth is glibc's backtrace(). */
#include "fastunwind.h"
#include "self/capture/rule_cache.h"
#include "self/capture/trace_cache.h"
#include "tests/support/unit.h"

#include <execinfo.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FRAMES = 200, ROUNDS = 3000 };

static uint64_t state = 1;

static uint32_t random_below(uint32_t limit)
{
	state = state * UINT64_C(6364136223846793005) + 1;
	return (uint32_t)(state >> 33) % limit;
}

START_TEST(a_word_keeps_its_key_and_rule)
{
	size_t sized = 0;

	for (int i = 0; i < 20000; i++) {
		const uint64_t key = (uint64_t)random_below(1u << 30) << 17 | 4;
		struct rule rule = {(int32_t)random_below(i % 8 ? 64 : 5000) * 8, 0, i % 16 ? RULE_SP : RULE_FP, 0};

		if (random_below(2)) {
			rule.flags = RULE_SAVES_FP;
			rule.saved_offset = (int16_t)(-8 * (int)random_below(12));
		}

		const cache_word word = fuw_word_for(key, rule);
		const struct rule back = word_rule(word);

		sized += word_has_size(word);
		if (word_key(word) != key || memcmp(&back, &rule, sizeof rule) != 0)
			ck_abort_msg("cfa %d, fp at %d", rule.cfa_offset, rule.saved_offset);
		if (word_has_size(word) && word_slot(word) && slot_offset(word_slot(word)) < word_drop(word))
			ck_abort_msg("a slot lies outside a frame of %d bytes", rule.cfa_offset);
	}
	ck_assert_uint_gt(sized, 1000);
}
END_TEST

static struct fuw_depot *depot;
static int wrong;

/* What a capture that was interrupted, or another thread, could leave anywhere: true words, in any place. */
static void shuffle_caches(void)
{
	struct trace_cache *cache = trace_cache_to_read(thread_self());
	struct id_memo *memo = &cache->id_memo;
	static uint64_t old_pcs[ID_MEMO_FRAMES], old_ids[ID_MEMO_FRAMES];
	const uint32_t used = cache->cursor + 1;

	for (int i = 0; i < 20; i++) {
		const uint32_t frame = random_below(40);

		cache->ring[random_below(used) % TRACE_PLACES] = cache->ring[random_below(used)];
		cache->heads[random_below(TRACE_PLACES_FOR_WHOLE)] = (uint16_t)random_below(used);
		if (random_below(8)) {
			old_pcs[frame] = memo->pcs[frame];
			old_ids[frame] = memo->ids[frame];
		} else {
			memo->pcs[frame] = old_pcs[frame];
			memo->ids[frame] = old_ids[frame];
		}
	}
}

static __attribute__((noinline)) void compare(void)
{
	void *ours[MAX_FRAMES], *stored[MAX_FRAMES], *truth[MAX_FRAMES];
	const size_t depth = (size_t)backtrace(truth, MAX_FRAMES);
	/* Under AddressSanitizer, glibc's list starts in an interceptor. */
	size_t first = 0;

	while (truth[first + 1] != __builtin_return_address(0))
		first++;
	for (volatile int round = 0; round < 3; round++) {
		const size_t max = random_below(3) ? MAX_FRAMES : 1 + random_below(30);
		const size_t expected = depth - first < max ? depth - first : max;
		const size_t count = fuw_backtrace(ours, max);
		const uint32_t id = fuw_depot_capture(depot, max);

		wrong += count != expected || memcmp(ours + 1, truth + first + 1, (count - 1) * sizeof *ours) != 0;
		wrong += fuw_depot_get(depot, id, stored, MAX_FRAMES) != count ||
			 memcmp(stored + 1, ours + 1, (count - 1) * sizeof *ours) != 0;
		if (random_below(2))
			shuffle_caches();
	}
	/* Often enough for the slots of a repeated stack to be noted, and then tried on the next stacks. */
	for (volatile int round = random_below(4) ? 59 : 0; round < 60; round++) {
		const size_t max = round == 59 && random_below(2) ? 5 : MAX_FRAMES;
		const size_t count = fuw_depot_get(depot, fuw_depot_capture(depot, max), stored, MAX_FRAMES);

		wrong += count != (depth - first < max ? depth - first : max) ||
			 memcmp(stored + 1, truth + first + 1, (count - 1) * sizeof *stored) != 0;
	}
}

static void descend(uint32_t depth);

#define STEP(name, bytes)                                          \
	static __attribute__((noinline)) void name(uint32_t depth) \
	{                                                          \
		volatile char room[bytes];                         \
		room[0] = 1;                                       \
		descend(depth);                                    \
		room[0]++;                                         \
	}
STEP(small, 8)
STEP(twin, 8)
STEP(huge, 40000)
STEP(variable, 16 + 16 * (depth % 3))

static void descend(uint32_t depth)
{
	static void (*const steps[])(uint32_t) = {small, small, small, twin, twin, variable, huge};

	if (depth)
		steps[random_below(depth < 4 ? 7 : 4)](depth - 1);
	else
		compare();
}

START_TEST(shuffled_caches_change_no_stack_and_no_id)
{
	depot = fuw_depot_create(1 << 24);
	for (int round = 0; round < ROUNDS; round++)
		descend(random_below(12));
	ck_assert_int_eq(wrong, 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("caches");
	TCase *tests = tcase_create("caches");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, a_word_keeps_its_key_and_rule);
	tcase_add_test(tests, shuffled_caches_change_no_stack_and_no_id);
	suite_add_tcase(suite, tests);
	return suite;
}
