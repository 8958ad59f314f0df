/*
 * A handler leaves a warm capture by siglongjmp(), at each of its instructions in turn. Afterwards captures are exact,
 * and soon take as few instructions as before, also from deeper in the stack than the one that was left.
 */
// needs: step
// once
#include <setjmp.h>

#include "tests/scenarios/harness/step.h"

enum { ESCAPES = 12, WARM_UP = 200, STEPPED = 4 };

static sigjmp_buf escape;
static size_t steps_left;

static FRAME void capture(void)
{
	void *pcs[MAX_FRAMES];

	EXPECT(TRACE(pcs, MAX_FRAMES) > 30);
}

static bool count_down(const char *pc)
{
	(void)pc;
	if (steps_left && !--steps_left)
		siglongjmp(escape, 1);
	return false;
}

/* Gives the instructions of a warm capture below that many frames, unless it is left at instruction `stop`. */
static FRAME size_t cost_below(int depth, size_t stop)
{
	size_t least = SIZE_MAX;

	if (depth)
		return cost_below(depth - 1, stop);
	/* One call site for all rounds. The cache records only some of its misses, so the best round counts. */
	for (volatile int round = 0; round < WARM_UP + STEPPED; round++) {
		bool stepped = round >= WARM_UP;

		steps_left = stepped ? stop : 0;

		size_t cost =
			step_through(capture, (struct stepping){.observe = count_down, .at_full_speed = !stepped});

		if (stepped && cost < least)
			least = cost;
	}
	return least;
}

FRAME void test(void)
{
	ENTER();

	size_t depth = chain.count, shallow = cost_below(30, 0), deep = cost_below(50, 0);

	for (volatile size_t stop = 1; stop < shallow; stop += shallow / ESCAPES + 1) {
		if (!sigsetjmp(escape, 1))
			cost_below(30, stop);
		chain.count = depth;

		size_t after = cost_below(50, 0);

		if (after > deep + deep / 4)
			fail("wrong: %zu instructions after a jump at step %zu, and %zu before", after, stop, deep);
		check_below(30, "after a jump");
	}
	LEAVE();
}
