/*
 * A handler leaves a warm capture by siglongjmp(), at each of its instructions in turn. Afterwards captures are exact,
 * and soon take as few instructions as before, also from deeper in the stack than the one that was left.
 */
// needs: step
// once
#include <setjmp.h>

#include "scenarios/harness/step.h"

enum { ESCAPES = 25, WARM_UP = 40 };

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
	size_t cost = 0;

	if (depth)
		return cost_below(depth - 1, stop);
	for (volatile int left = WARM_UP; left >= 0; left--) {
		steps_left = left ? 0 : stop;
		cost = step_through(capture, (struct stepping){.observe = count_down, .at_full_speed = left > 0});
	}
	return cost;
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
