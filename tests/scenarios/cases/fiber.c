/* Stacks from makecontext() that nobody registered. Each overlaps the last, has other bounds, and lies between guards.
 */
// needs: glibc plain
#include "tests/scenarios/harness/harness.h"

static FRAME void fiber_main(void)
{
	ENTER();
	check_below(5, "fiber");
	TRAP();
	LEAVE();
}

static void run_fiber(void *stack, size_t size)
{
	static ucontext_t home, fiber;
	struct chain own = chain;

	NEED(getcontext(&fiber) == 0);
	fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
	fiber.uc_link = &home;
	makecontext(&fiber, fiber_main, 0);
	chain.count = 0;
	chain.bare = true;
	NEED(swapcontext(&home, &fiber) == 0);
	chain = own;
}

FRAME void test(void)
{
	static const size_t pages[][2] = {{0, 64}, {0, 24}, {16, 64}, {8, 40}};
	char *area = guarded(64 * PAGE);

	ENTER();
	on_signal(SIGTRAP, checking_handler, 0);
	for (size_t i = 0; i < COUNT(pages); i++) {
		char *stack = area + pages[i][0] * PAGE;
		size_t size = (pages[i][1] - pages[i][0]) * PAGE;

		check_here("the thread's own stack");
		NEED(mprotect(area, 64 * PAGE, PROT_NONE) == 0 && mprotect(stack, size, PROT_READ | PROT_WRITE) == 0);
		run_fiber(stack, size);
	}
	LEAVE();
}
