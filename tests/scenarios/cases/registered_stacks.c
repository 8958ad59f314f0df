/* 100,000 stacks come and go while other threads capture on theirs, and may make no system call to do so. */
// needs: api native plain
// once
#include "tests/scenarios/harness/filter.h"

enum { STACKS = 100000, SMALL = 4 * KIB, SIZE = 256 * KIB, THREADS = 2 };

static atomic_bool done;
static atomic_int ready;

static FRAME void fiber_main(void)
{
	volatile char room[20 * KIB];

	ENTER();
	room[0] = 0;
	check_below(30, "registered stack");
	room[1] = room[0];
	LEAVE();
}

static void *capture_on(void *stacks)
{
	char *first = (char *)stacks + SIZE, *second = first + SIZE;

	/* A thread's first capture maps its cache. */
	on_stack(fiber_main, first);
	allow_only_calls(NULL, 0);
	on_stack(fiber_main, second);
	ready++;
	while (!done) {
		on_stack(fiber_main, first);
		on_stack(fiber_main, second);
	}
	return NULL;
}

/* Visits every number below STACKS once, in a scattered order. */
static size_t scatter(size_t i)
{
	return i * 7919 % STACKS;
}

void test(void)
{
	char *many = guarded((size_t)STACKS * SMALL);

	for (int i = 0; i < THREADS; i++) {
		char *stacks = guarded(2 * SIZE);

		EXPECT(fuw_stack_register(stacks, SIZE) == 0 && fuw_stack_register(stacks + SIZE, SIZE) == 0);
		start_confined(capture_on, stacks);
	}
	while (ready < THREADS)
		usleep(1000);
	for (size_t i = 0; i < STACKS; i++)
		EXPECT(fuw_stack_register(many + scatter(i) * SMALL, SMALL) == 0);
	for (size_t i = 0; i < STACKS; i++)
		EXPECT(fuw_stack_unregister(many + i * SMALL) == 0);
	done = true;
	wait_for_confined();
}
