/*
 * Short-lived threads, each on a stack at a new address. Some capture only in the last round of key destructors, too
 * late to arrange any clean-up. Under 512 KiB is kept for 400 of them.
 */
// needs: native plain
// once
#include <limits.h>

#include "tests/scenarios/harness/harness.h"

enum { WARM_UP = 32, BATCH = 400, SIZE = 256 * KIB, LIMIT_KIB = 512 };

static pthread_key_t key;
static char *next_stack;

static FRAME void destructor(void *value)
{
	uintptr_t round = (uintptr_t)value;

	ENTER();
	if (round < PTHREAD_DESTRUCTOR_ITERATIONS)
		pthread_setspecific(key, (void *)(round + 1));
	else
		check_here("last round of destructors");
	LEAVE();
}

static void *late_thread(void *arg)
{
	pthread_setspecific(key, (void *)1);
	return arg;
}

static long growth_over(int threads, void *(*body)(void *))
{
	long before = mapped_kib();

	for (int i = 0; i < threads; i++, next_stack += SIZE) {
		join_thread(start_thread(body, "thread body", next_stack, SIZE));
		NEED(mprotect(next_stack, SIZE, PROT_NONE) == 0 && madvise(next_stack, SIZE, MADV_DONTNEED) == 0);
	}
	return mapped_kib() - before;
}

void test(void)
{
	next_stack = guarded((size_t)(WARM_UP + 2 * BATCH) * SIZE);
	growth_over(WARM_UP, checking_thread);
	NEED(pthread_key_create(&key, destructor) == 0);
	EXPECT_AT_MOST(growth_over(BATCH, checking_thread), LIMIT_KIB - 1);
	EXPECT_AT_MOST(growth_over(BATCH, late_thread), LIMIT_KIB - 1);
}
