/*
 * A fiber's stack is predicted well, and then a shorter one ends where it was, at the same sp and with the same inner
 * frames. What lay beyond is gone, and nothing may be read there.
 */
// needs: api plain
#include "tests/scenarios/harness/harness.h"

enum { SIZE = 128 * KIB, LOST = 64 * KIB };

static char *bottom;

static FRAME void inner(void)
{
	ENTER();
	for (volatile int round = 0; round < 10; round++)
		check_below(round % 3, "a shrinking stack");
	LEAVE();
}

static FRAME void reach_down(void)
{
	volatile char *room = __builtin_alloca((size_t)((char *)__builtin_frame_address(0) - bottom) - 48 * KIB);

	ENTER();
	room[0] = 0;
	inner();
	LEAVE();
}

void test(void)
{
	bottom = guarded(SIZE);
	for (int round = 0; round < 8; round++) {
		const size_t size = round % 2 ? SIZE - LOST : SIZE;
		const bool is_registered = round >= 4;

		NEED(mprotect(bottom + SIZE - LOST, LOST, size == SIZE ? PROT_READ | PROT_WRITE : PROT_NONE) == 0);
		EXPECT(!is_registered || fuw_stack_register(bottom, size) == 0);
		on_stack(reach_down, bottom + size);
		EXPECT(!is_registered || fuw_stack_unregister(bottom) == 0);
	}
}
