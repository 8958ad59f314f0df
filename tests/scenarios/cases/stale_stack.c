/*
 * Slots that a cache remembers come to lie in arrays that were never written, and in the red zones around them.
 * A memory checker must find nothing to report when the cache looks at them.
 */
#include "tests/scenarios/harness/harness.h"

static FRAME void below_array(int depth, size_t size)
{
	volatile char untouched[size];

	ENTER();
	__asm__ volatile("" : : "r"(untouched));
	if (depth)
		below_array(depth - 1, size);
	else
		check_below(2, "below arrays");
	LEAVE();
}

FRAME void test(void)
{
	ENTER();
	for (int round = 0; round < 200; round++) {
		check_below(round % 23, "plain frames");
		below_array(round % 5, 16 + (size_t)round % 13 * 16);
	}
	LEAVE();
}
