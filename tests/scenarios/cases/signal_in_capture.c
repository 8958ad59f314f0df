/* A signal at every instruction of a cold capture and of warm ones. Its handler captures, and all traces are exact. */
// needs: step
#include "tests/scenarios/harness/step.h"

static FRAME void capture_often(void)
{
	struct trace trace;
	size_t outer = chain.count;

	for (volatile int round = 0; round < ROUNDS; round++) {
		TAKE(trace);
		/* The handler adds to the chain, so it cannot change while stepping. */
		EXPECT(trace.count > outer + 2 && trace.pcs[1] == __builtin_return_address(0));
		EXPECT(trace.pcs[2] == shim_caller);
		for (size_t i = 0; i < outer; i++)
			EXPECT(trace.pcs[3 + i] == chain.pc[outer - 1 - i]);
	}
}

static FRAME void *step_captures(void *arg)
{
	ENTER();
	step_through(capture_often, (struct stepping){0});
	LEAVE();
	return arg;
}

/* Lets the stepped capture do the set-up of its thread, while handlers look on at a few instructions only. */
static bool seldom(const char *pc)
{
	static unsigned steps;

	(void)pc;
	return ++steps % 97 == 0;
}

static FRAME void *step_first_capture(void *arg)
{
	ENTER();
	step_through(capture_often, (struct stepping){.observe = seldom});
	LEAVE();
	return arg;
}

void test(void)
{
	in_thread(step_first_capture, NULL);
	in_thread(step_captures, NULL);
}
