/* The depot as a store of given arrays, held against the arrays themselves. */
#include "fastunwind.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { DEPTH = 7, BRANCHES = 4, STACKS = 5461 /* all those shorter than DEPTH */, THREADS = 4, ROOMY = 1 << 22 };

static struct fuw_depot *depot;

/* Each number names a different stack. Many are the callers of others, and some frames are 0 or all ones. */
static size_t make_stack(uint32_t number, void **pcs)
{
	static const uintptr_t addresses[BRANCHES] = {0, 0x401000, UINT64_C(0x8000000000401000), UINTPTR_MAX};
	size_t count = 0;

	for (; number; number = (number - 1) / BRANCHES)
		pcs[count++] = (void *)addresses[(number - 1) % BRANCHES];
	return count;
}

static uint32_t put(uint32_t number)
{
	void *pcs[DEPTH];
	const size_t count = make_stack(number, pcs);

	return fuw_depot_put(depot, pcs, count);
}

static bool holds(uint32_t id, uint32_t number)
{
	void *wanted[DEPTH], *got[DEPTH];
	const size_t count = make_stack(number, wanted);

	return id && fuw_depot_get(depot, id, got, DEPTH) == count && !memcmp(got, wanted, count * sizeof *got);
}

static size_t count_listed(void)
{
	size_t count = 0;

	for (uint32_t id = 0; (id = fuw_depot_next(depot, id));)
		count++;
	return count;
}

/* Stores every stack, in an order that the seed in ids[0] chooses. */
static void *put_all(void *result)
{
	uint32_t *const ids = result;
	const uint32_t seed = ids[0];

	for (uint32_t i = 0; i < STACKS; i++) {
		const uint32_t number = (i * 1009 + seed) % STACKS;

		ids[number] = put(number);
	}
	return NULL;
}

static void create(void)
{
	depot = fuw_depot_create(ROOMY);
	ck_assert_ptr_nonnull(depot);
}

static void destroy(void)
{
	fuw_depot_destroy(depot);
}

START_TEST(equal_stacks_and_only_those_share_an_id)
{
	static uint32_t first[STACKS] = {1}, second[STACKS] = {77};

	put_all(first);

	const size_t used = fuw_depot_used(depot);

	put_all(second);
	ck_assert_mem_eq(first, second, sizeof first);
	ck_assert_uint_eq(fuw_depot_used(depot), used);
	for (uint32_t number = 0; number < STACKS; number++)
		ck_assert(holds(first[number], number));
	ck_assert_uint_eq(count_listed(), STACKS);
}
END_TEST

START_TEST(callers_are_shared_but_not_listed)
{
	static void *pcs[1000];

	for (uintptr_t i = 0; i < 1000; i++)
		pcs[i] = (void *)i;
	fuw_depot_put(depot, pcs, 1000);

	const size_t used = fuw_depot_used(depot);

	pcs[0] = pcs;
	fuw_depot_put(depot, pcs, 1000);
	ck_assert_uint_le(fuw_depot_used(depot) - used, 128);
	ck_assert_uint_eq(count_listed(), 2);
}
END_TEST

START_TEST(get_keeps_to_max_and_refuses_other_ids)
{
	void *pcs[3] = {(void *)1, (void *)2, (void *)3}, *got[3] = {NULL};
	const uint32_t id = fuw_depot_put(depot, pcs, 3);

	ck_assert_uint_eq(fuw_depot_get(depot, id, got, 2), 2);
	ck_assert(got[0] == pcs[0] && got[1] == pcs[1] && !got[2]);
	ck_assert_uint_eq(fuw_depot_get(depot, id, NULL, 0), 0);
	for (uint32_t other = 0; other < 10; other++)
		ck_assert_uint_eq(fuw_depot_get(depot, other, got, 3), other == id ? 3 : 0);
	ck_assert_uint_eq(fuw_depot_get(depot, UINT32_MAX, got, 3), 0);
	ck_assert_uint_eq(fuw_depot_next(depot, UINT32_MAX), 0);
}
END_TEST

START_TEST(a_full_depot_gives_0_and_keeps_what_it_has)
{
	enum { SMALL = 4096 };
	static uint32_t first[STACKS], second[STACKS];
	size_t kept = 0;

	destroy();
	depot = fuw_depot_create(SMALL);
	put_all(first);
	put_all(second);
	ck_assert_mem_eq(first, second, sizeof first);
	for (uint32_t number = 0; number < STACKS; number++) {
		ck_assert(!first[number] || holds(first[number], number));
		kept += first[number] != 0;
	}
	ck_assert(kept > 10 && kept < STACKS);
	ck_assert_uint_eq(count_listed(), kept);
	ck_assert_uint_le(fuw_depot_used(depot), SMALL);
}
END_TEST

START_TEST(impossible_sizes_are_refused_without_errno)
{
	errno = EDOM;
	ck_assert(!fuw_depot_create(0) && !fuw_depot_create(255) && !fuw_depot_create(SIZE_MAX) && errno == EDOM);
	fuw_depot_destroy(NULL);
}
END_TEST

START_TEST(racing_threads_agree)
{
	static uint32_t ids[THREADS][STACKS];
	pthread_t threads[THREADS];

	for (uint32_t i = 0; i < THREADS; i++) {
		ids[i][0] = (uint32_t)_i * 31 + i / 2;
		ck_assert_int_eq(pthread_create(&threads[i], NULL, put_all, ids[i]), 0);
	}
	for (size_t i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		ck_assert_mem_eq(ids[i], ids[0], sizeof ids[0]);
	}
	ck_assert_uint_eq(count_listed(), STACKS);
}
END_TEST

static volatile uint32_t in_progress, handled, handler_ids[STACKS];

static void put_the_same(int signo)
{
	(void)signo;
	handler_ids[in_progress] = put(in_progress);
	handled++;
}

START_TEST(a_handler_agrees_with_the_call_it_interrupts)
{
	const struct itimerval often = {{0, 50}, {0, 50}}, never = {{0, 0}, {0, 0}};

	signal(SIGALRM, put_the_same);
	while (handled < 500) {
		static uint32_t ids[STACKS];

		destroy();
		create();
		in_progress = 0;
		setitimer(ITIMER_REAL, &often, NULL);
		for (uint32_t number = 0; number < STACKS; number++)
			ids[number] = put(in_progress = number);
		setitimer(ITIMER_REAL, &never, NULL);
		for (uint32_t number = 0; number < STACKS; number++) {
			if (!holds(ids[number], number) || (handler_ids[number] && handler_ids[number] != ids[number]))
				ck_abort_msg("stack %u", number);
			handler_ids[number] = 0;
		}
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("depot");
	TCase *tests = tcase_create("store");

	tcase_add_checked_fixture(tests, create, destroy);
	tcase_add_test(tests, equal_stacks_and_only_those_share_an_id);
	tcase_add_test(tests, callers_are_shared_but_not_listed);
	tcase_add_test(tests, get_keeps_to_max_and_refuses_other_ids);
	tcase_add_test(tests, a_full_depot_gives_0_and_keeps_what_it_has);
	tcase_add_test(tests, impossible_sizes_are_refused_without_errno);
	tcase_add_loop_test(tests, racing_threads_agree, 0, 8);
	tcase_add_test(tests, a_handler_agrees_with_the_call_it_interrupts);
	suite_add_tcase(suite, tests);
	return suite;
}
