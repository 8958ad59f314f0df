/*
 * The outer frames of a fiber become unreadable between two captures from the same place. Neither a remembered trace
 * nor a remembered probe may be trusted, also when the stack used to be registered.
 */
// needs: plain
#include "tests/scenarios/harness/harness.h"

enum { SIZE = 256 * KIB, OUTER_SIZE = 64 * KIB };

static char *stack;
static bool registered;

static void protect_outer_frames(int protection)
{
	NEED(mprotect(stack + SIZE - OUTER_SIZE, OUTER_SIZE, protection) == 0);
}

static FRAME void inner(void)
{
	size_t outer = chain.count;

	ENTER();
	for (volatile int damaged = 0; damaged < 2; damaged++) {
		if (damaged) {
#if HAS_API
			EXPECT(!registered || fuw_stack_unregister(stack) == 0);
#endif
			protect_outer_frames(PROT_NONE);
			chain.optional = outer;
			chain.stops = STOP(UNREADABLE);
		}
		check_below(10, "fiber");
	}
	protect_outer_frames(PROT_READ | PROT_WRITE);
	LEAVE();
}

/* Keeps its return address in the pages that are lost, on machines that save it at the bottom of a frame too. */
static FRAME void outer(void)
{
	volatile char *room = __builtin_alloca(OUTER_SIZE + registered);

	ENTER();
	room[0] = 0;
	inner();
	LEAVE();
}

static void *run_fiber(void *arg)
{
	on_stack(outer, stack + SIZE);
	return arg;
}

void test(void)
{
	stack = guarded(SIZE);
	run_fiber(NULL);
	in_thread(run_fiber, NULL);
#if HAS_API
	registered = true;
	EXPECT(fuw_stack_register(stack, SIZE) == 0);
	run_fiber(NULL);
#endif
}
