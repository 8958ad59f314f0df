/* Cache words, and the claim that no content of a cache can change a stack. The truth is glibc's backtrace(). */
#include "fastunwind.h"
#include "self/capture/prediction.h"
#include "self/capture/rule_cache.h"
#include "tests/support/unit.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FRAMES = 250, ROUNDS = 20000 };

static _Thread_local uint64_t state = 1;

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
static atomic_int wrong;

/* Runs before each capture. */
static void (*meddle)(struct trace_cache *cache);

static void leave_alone(struct trace_cache *cache)
{
	(void)cache;
}

static _Atomic cache_word *any_word(struct trace_cache *cache)
{
	switch (random_below(3)) {
	case 0:
		return last_stack_at(cache, LEVELS - 1 - random_below(40));
	case 1:
		return &cache->fresh[random_below(40)].word;
	default:
		return ring_at(cache, random_below(cache->cursor + 1u) % LAST_PLACE);
	}
}

/* What a capture that was interrupted, or another thread, could leave anywhere: true words and notes, in any place. */
static void shuffle(struct trace_cache *cache)
{
	static uint64_t old_pcs[ID_MEMO_FRAMES], old_ids[ID_MEMO_FRAMES];
	const uint32_t frame = random_below(40);

	if (random_below(4))
		return;
	for (int i = 0; i < 6; i++)
		*any_word(cache) = *any_word(cache);
	cache->heads[random_below(HEADS)] = (uint16_t)(random_below(cache->cursor + 1u) % LAST_PLACE);
	cache->level_hints[random_below(LEVEL_HINTS)] = (uint16_t)random_below(LEVELS);
	if (!random_below(8))
		cache->start = (uint16_t)random_below(LEVELS);
	if (!random_below(8))
		cache->expected = (uint16_t)random_below(1 << 16);
	if (!random_below(8))
		cache->all_new = (uint16_t)(ALL_NEW_PERIOD - random_below(8));
	if (random_below(4)) {
		old_pcs[frame] = cache->id_memo.frames[frame].pc;
		old_ids[frame] = cache->id_memo.frames[frame].id;
	} else {
		cache->id_memo.frames[frame].pc = old_pcs[frame];
		cache->id_memo.frames[frame].id = old_ids[frame];
	}
}

/* Every stack gets the name of the first one that had an id, so each prediction is offered after the wrong stacks. */
static void give_one_history(struct trace_cache *cache)
{
	static cache_word first;

	if (!first && word_key(cache->history) & HISTORY_IS_ID)
		first = cache->history;
	if (first)
		cache->history = first;
}

/* The pool never hands out a cache that is in use for long, so this thread takes it by force. */
static void share_one_cache(struct trace_cache *own)
{
	static struct trace_cache *_Atomic shared;
	struct trace_cache *none = NULL;

	atomic_compare_exchange_strong(&shared, &none, own);
	thread_self().thread->cache = shared;
	shared->owner = thread_self().thread;
}

static __attribute__((noinline)) void compare(void)
{
	static _Thread_local uint32_t call;
	void *ours[MAX_FRAMES], *truth[MAX_FRAMES];
	uintptr_t sps[MAX_FRAMES];
	const size_t depth = (size_t)backtrace(truth, MAX_FRAMES);
	/* Under AddressSanitizer, glibc's list starts in an interceptor. */
	size_t first = 0;

	while (truth[first + 1] != __builtin_return_address(0))
		first++;
	/* A stack that repeats, and one kind of capture after the other, are predicted too. */
	for (volatile uint32_t round = random_below(8) ? 1 : 4; round > 0; round--) {
		const size_t max = random_below(8) ? MAX_FRAMES : 1 + random_below(12);
		const size_t expected = depth - first < max ? depth - first : max;
		struct fuw_trace trace = {.size = sizeof trace, .pcs = ours, .sps = sps, .max = max};

		if (!random_below(200))
			call = random_below(3);
		meddle(trace_cache_of(thread_self()));
		if (call == 0)
			trace.count = fuw_backtrace(ours, max);
		else if (call == 1)
			trace.count = fuw_depot_get(depot, fuw_depot_capture(depot, max), ours, MAX_FRAMES);
		else
			wrong += fuw_capture(&trace) != 0 ||
				 trace.stop != (max < depth - first ? FUW_STOP_FULL : FUW_STOP_COMPLETE);
		wrong += trace.count != expected ||
			 memcmp(ours + 1, truth + first + 1, (expected - 1) * sizeof *ours) != 0;
#ifdef __x86_64__
		/* A call has pushed each address just below its frame. */
		for (size_t i = 1; call == 2 && i < trace.count; i++)
			wrong += load_word(sps[i] - 8) != (uintptr_t)ours[i];
#endif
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
STEP(variable, 16 + 16 * random_below(3))
STEP(variable_twin, 16 + 16 * random_below(3))

static void descend(uint32_t depth)
{
	static void (*const steps[])(uint32_t) = {small, twin, variable, variable_twin, huge};

	if (depth)
		steps[random_below(8) ? depth % 3 : random_below(5)](depth - 1);
	else
		compare();
}

/* Stacks grow and shrink, now and then beyond the room that an id's capture has on the stack. */
static void *capture_many(void *seed)
{
	state = (uintptr_t)seed;
	for (int round = 0; round < ROUNDS; round++)
		descend(random_below(100) ? (uint32_t)round % 3 + random_below(2) * random_below(9)
					  : 50 + random_below(30));
	return NULL;
}

static void (*const meddlers[])(struct trace_cache *) = {leave_alone, shuffle, give_one_history};

START_TEST(no_content_of_the_trace_cache_changes_a_stack_or_an_id)
{
	depot = fuw_depot_create(1 << 24);
	meddle = meddlers[_i];
	capture_many((void *)1);
	ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(threads_that_share_a_cache_get_their_own_stacks)
{
	pthread_t threads[4];

	depot = fuw_depot_create(1 << 24);
	meddle = share_one_cache;
	for (uintptr_t i = 0; i < 4; i++)
		ck_assert_int_eq(pthread_create(&threads[i], NULL, capture_many, (void *)(i + 2)), 0);
	for (size_t i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(a_thread_that_has_rested_predicts_again)
{
	void *pcs[MAX_FRAMES];

	fuw_backtrace(pcs, MAX_FRAMES);

	struct trace_cache *const cache = trace_cache_of(thread_self());

	cache->all_new = ALL_NEW_BEFORE_REST;
	forget_history(cache);
	for (volatile int round = 0; round < ALL_NEW_PERIOD; round++)
		fuw_backtrace(pcs, MAX_FRAMES);
	ck_assert_uint_lt(cache->all_new, ALL_NEW_BEFORE_REST);
	ck_assert_uint_eq(cache->expected, cache->place);
}
END_TEST

START_TEST(the_checksum_tells_orders_of_frames_apart)
{
	enum { FRAMES = 14 };
	static uint64_t sums[1 << FRAMES];

	/* Every stack that two functions can make by calling each other. Sums and running sums fail on these. */
	for (uint32_t pattern = 0; pattern < 1 << FRAMES; pattern++) {
		void *pcs[FRAMES];

		for (uint32_t i = 0; i < FRAMES; i++)
			pcs[i] = (void *)(UINT64_C(0x555555554000) + (pattern >> i & 1) * UINT64_C(0x1000));
		sums[pattern] = word_key(frames_checksum(pcs, FRAMES));
		for (uint32_t other = 0; other < pattern; other++)
			if (sums[other] == sums[pattern])
				ck_abort_msg("%#x and %#x", other, pattern);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("caches");
	TCase *tests = tcase_create("caches");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, a_word_keeps_its_key_and_rule);
	tcase_add_loop_test(tests, no_content_of_the_trace_cache_changes_a_stack_or_an_id, 0, 3);
	tcase_add_test(tests, threads_that_share_a_cache_get_their_own_stacks);
	tcase_add_test(tests, a_thread_that_has_rested_predicts_again);
	tcase_add_test(tests, the_checksum_tells_orders_of_frames_apart);
	suite_add_tcase(suite, tests);
	return suite;
}
