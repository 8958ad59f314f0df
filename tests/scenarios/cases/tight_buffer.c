/* The buffer ends at a guard page, for every limit, cold and warm. A wide copy or a remembered run must still fit. */
#include "tests/scenarios/harness/harness.h"

enum { LIMITS = 72 };

static void **buffer_end;

static FRAME void capture_below(int depth, size_t max)
{
	void **pcs = buffer_end - max;
	size_t count;

	ENTER();
	if (depth) {
		capture_below(depth - 1, max);
	} else {
		WATCHED(count = TRACE(pcs, max));
		EXPECT(count == max || (count < max && count > chain.count));
		for (size_t i = 1; i < count; i++)
			EXPECT(i <= chain.count ? pcs[i] == chain.pc[chain.count - i] : is_system_code(pcs[i]));
	}
	LEAVE();
}

FRAME void test(void)
{
	ENTER();
	buffer_end = (void **)(guarded(PAGE) + PAGE);
	for (int depth = 0; depth < LIMITS; depth += 5)
		for (size_t i = 0; i < 2 * LIMITS * ROUNDS; i++) /* rising limits, and then falling ones */
			capture_below(depth, (size_t)abs(LIMITS - abs(LIMITS - (int)(i / ROUNDS))));
	LEAVE();
}
