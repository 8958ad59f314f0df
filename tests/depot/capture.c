/* fuw_depot_capture(), whose ids the trace cache remembers, held against glibc's backtrace(). */
#include "fastunwind.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>

#define FRAME __attribute__((noinline, no_sanitize("address")))

enum { MAX = 128, STEPS = 8, PATHS = 1 << STEPS, THREADS = 4, ROOMY = 1 << 24 };

struct request {
	struct fuw_depot *depot;
	size_t max;
	uint32_t id;
};

static _Atomic uint32_t wrong;

/* A sanitizer's backtrace() adds a frame of its own, so the stacks are lined up at the caller. */
FRAME static void capture(struct request *request)
{
	void *truth[MAX + 2], *got[MAX];
	const size_t all = (size_t)backtrace(truth, MAX + 2);
	const size_t caller = truth[1] == __builtin_return_address(0) ? 1 : 2;
	const size_t wanted = all - caller + 1 < request->max ? all - caller + 1 : request->max;

	errno = EDOM;
	request->id = fuw_depot_capture(request->depot, request->max);
	wrong += errno != EDOM;
	if (request->id)
		wrong += fuw_depot_get(request->depot, request->id, got, MAX) != wanted ||
			 (wanted && memcmp(got + 1, truth + caller, (wanted - 1) * sizeof *got) != 0);
}

/* Each bit of the path picks a call site, so all paths end at one pc and one stack pointer. */
FRAME static void descend(struct request *request, uint32_t path, uint32_t steps)
{
	if (!steps) {
		capture(request);
		__asm__ volatile("# the end");
	} else if (path & 1) {
		descend(request, path >> 1, steps - 1);
		__asm__ volatile("# left");
	} else {
		descend(request, path >> 1, steps - 1);
		__asm__ volatile("# right");
	}
}

struct tour {
	struct fuw_depot *depot;
	size_t max;
	uint32_t ids[PATHS];
};

static void *take_tour(void *argument)
{
	struct tour *const tour = argument;

	for (volatile uint32_t i = 0; i < 6 * PATHS; i++) {
		struct request request = {tour->depot, tour->max, 0};
		const uint32_t path = i / 3 * 37 % PATHS;

		descend(&request, path, STEPS);
		wrong += i >= 3 * PATHS && tour->ids[path] != request.id;
		tour->ids[path] = request.id;
	}
	return NULL;
}

static size_t count_distinct(const uint32_t *ids)
{
	size_t count = 0;

	for (size_t i = 0; i < PATHS; i++) {
		size_t first = 0;

		while (ids[first] != ids[i])
			first++;
		count += first == i && ids[i];
	}
	return count;
}

START_TEST(max_decides_which_stacks_are_equal)
{
	struct tour tour = {.depot = fuw_depot_create(ROOMY)};
	static const size_t maxes[] = {MAX, 5, 0, 1, 2, 10, 3, MAX}, distinct[] = {PATHS, 8, 1, 1, 1, PATHS, 2, PATHS};

	for (size_t i = 0; i < sizeof maxes / sizeof *maxes; i++) {
		tour.max = maxes[i];
		take_tour(&tour);
		ck_assert_uint_eq(count_distinct(tour.ids), distinct[i]);
	}
	ck_assert_uint_eq(wrong, 0);
	fuw_depot_destroy(tour.depot);
}
END_TEST

START_TEST(threads_get_equal_ids)
{
	static struct tour tours[THREADS];
	struct fuw_depot *const depot = fuw_depot_create(ROOMY);
	pthread_t threads[THREADS];

	for (size_t i = 0; i < THREADS; i++) {
		tours[i] = (struct tour){.depot = depot, .max = MAX};
		ck_assert_int_eq(pthread_create(&threads[i], NULL, take_tour, &tours[i]), 0);
	}
	for (size_t i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		ck_assert_mem_eq(tours[i].ids, tours[0].ids, sizeof tours[0].ids);
	}
	ck_assert_uint_eq(count_distinct(tours[0].ids), PATHS);
	ck_assert_uint_eq(wrong, 0);
}
END_TEST

/* A new depot usually gets the address of the one just destroyed. */
START_TEST(remembered_ids_stay_with_their_depot)
{
	static void *padding[64];
	struct fuw_depot *const lasting = fuw_depot_create(ROOMY);

	for (size_t round = 0; round < 64; round++) {
		struct fuw_depot *const brief = fuw_depot_create(ROOMY);

		fuw_depot_put(brief, padding, round);
		for (volatile size_t i = 0; i < 8; i++) {
			struct request request = {i == 3 || i == 4 ? lasting : brief, MAX, 0};

			descend(&request, 5, STEPS);
			wrong += !request.id;
		}
		fuw_depot_destroy(brief);
	}
	ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(a_full_depot_still_knows_its_stacks)
{
	struct tour tour = {.depot = fuw_depot_create(4096), .max = MAX};

	take_tour(&tour);
	ck_assert(count_distinct(tour.ids) > 1 && count_distinct(tour.ids) < PATHS);
	ck_assert_uint_eq(wrong, 0);
}
END_TEST

static struct fuw_depot *handler_depot;
static _Atomic uint32_t handled;

FRAME static void capture_in_handler(int signo)
{
	const int saved = errno;
	void *truth[MAX], *got[MAX];
	const size_t count = fuw_backtrace(truth, MAX);
	const uint32_t id = fuw_depot_capture(handler_depot, MAX);

	(void)signo;
	wrong += fuw_depot_get(handler_depot, id, got, MAX) != count ||
		 memcmp(got + 1, truth + 1, (count - 1) * sizeof *got) != 0 || errno != saved;
	handled++;
}

FRAME static uint32_t capture_quickly(void)
{
	const uint32_t id = fuw_depot_capture(handler_depot, MAX);

	__asm__ volatile("");
	return id;
}

START_TEST(handlers_capture_inside_captures)
{
	const struct itimerval often = {{0, 200}, {0, 200}}, never = {{0, 0}, {0, 0}};
	volatile uint32_t first = 0;

	handler_depot = fuw_depot_create(ROOMY);
	signal(SIGALRM, capture_in_handler);
	setitimer(ITIMER_REAL, &often, NULL);
	while (handled < 1000) {
		const uint32_t id = capture_quickly();

		if (!id || (first && id != first))
			wrong++;
		first = id;
	}
	setitimer(ITIMER_REAL, &never, NULL);
	ck_assert_uint_eq(wrong, 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("depot");
	TCase *tests = tcase_create("capture");

	tcase_add_test(tests, max_decides_which_stacks_are_equal);
	tcase_add_test(tests, threads_get_equal_ids);
	tcase_add_test(tests, remembered_ids_stay_with_their_depot);
	tcase_add_test(tests, a_full_depot_still_knows_its_stacks);
	tcase_add_test(tests, handlers_capture_inside_captures);
	suite_add_tcase(suite, tests);
	return suite;
}
