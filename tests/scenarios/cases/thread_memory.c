/*
 * Nothing for a thread that never captures, and at most 512 KiB for a busy one. Memory stays flat over waves of 2,000
 * threads, after fork(), and over 100,000 threads in all.
 */
// needs: native plain
// once
#include "tests/scenarios/harness/harness.h"

enum { CROWD = 2000, BUSY = 16, TOTAL = 100000, BATCH = 100, SIZE = 128 * KIB, THREAD_LIMIT_KIB = 512 };

static char *stacks;
static pthread_barrier_t all_alive;

static void *never_capture(void *arg)
{
	pthread_barrier_wait(&all_alive);
	return arg;
}

static FRAME void *capture_once(void *arg)
{
	struct trace trace;

	ENTER();
	TAKE(trace);
	expect_trace(&trace, "a short-lived thread");
	LEAVE();
	return never_capture(arg);
}

static void capture_all(void)
{
	void *pcs[LINKS];

	for (int round = 0; round < ROUNDS; round++)
		EXPECT(TRACE(pcs, LINKS) == LINKS);
}

static FRAME void *be_busy(void *arg)
{
	ENTER();
	long_chain(capture_all);
	for (int depth = 0; depth < 200; depth++)
		check_below(depth, "a busy thread");
	LEAVE();
	return never_capture(arg);
}

/* Runs that many threads, all alive at once, and gives the memory that is left over. */
static long growth_over(unsigned count, void *(*body)(void *), size_t stack_size)
{
	static pthread_t threads[CROWD];
	long before = mapped_kib();

	NEED(pthread_barrier_init(&all_alive, NULL, count) == 0);
	for (size_t i = 0; i < count; i++)
		threads[i] = start_thread(body, NULL, stacks + i * stack_size, stack_size);
	for (size_t i = 0; i < count; i++)
		join_thread(threads[i]);
	return mapped_kib() - before;
}

/* The child has none of its parent's threads, so their caches are free, except that of the thread that forked. */
static FRAME void *after_fork(void *arg)
{
	ENTER();
	EXPECT_AT_MOST(growth_over(CROWD, capture_once, SIZE), 16 * THREAD_LIMIT_KIB);
	check_below(30, "the thread that forked");
	LEAVE();
	return arg;
}

FRAME void test(void)
{
	long growth = 0;

	ENTER();
	stacks = guarded((size_t)CROWD * SIZE);
	check_below(30, "main thread");
	EXPECT_AT_MOST(growth_over(CROWD, never_capture, SIZE), CROWD / 2); /* the C library's heap grows once */
	EXPECT_AT_MOST(growth_over(CROWD, never_capture, SIZE), 0);
	EXPECT_AT_MOST(growth_over(BUSY, be_busy, 8 * SIZE), BUSY * THREAD_LIMIT_KIB);
	EXPECT_AT_MOST(growth_over(CROWD, capture_once, SIZE), CROWD * THREAD_LIMIT_KIB);
	EXPECT_AT_MOST(growth_over(CROWD, capture_once, SIZE), 16 * THREAD_LIMIT_KIB);
	in_child(after_fork, NULL);
	for (int threads = 0; threads < TOTAL; threads += BATCH)
		growth += growth_over(BATCH, capture_once, SIZE);
	EXPECT_AT_MOST(growth, THREAD_LIMIT_KIB);
	LEAVE();
}
