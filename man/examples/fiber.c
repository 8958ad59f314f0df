#include <fastunwind.h>
#include <stdio.h>
#include <ucontext.h>

static char stack[64 * 1024];

static void fiber_main(void)
{
	void *pcs[8];

	printf("%zu frames\n", fuw_backtrace(pcs, 8));
}

int main(void)
{
	ucontext_t home, fiber;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
	fiber.uc_link = &home;
	makecontext(&fiber, fiber_main, 0);
	if (fuw_stack_register(stack, sizeof stack) < 0)
		return 1;
	swapcontext(&home, &fiber);
	return fuw_stack_unregister(stack) < 0;
}
