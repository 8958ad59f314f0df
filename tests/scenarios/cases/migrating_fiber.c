/* A fiber moves between threads, as in a work-stealing scheduler, and changes its outer frames while it is away. */
// needs: glibc plain
#include "tests/scenarios/harness/harness.h"

enum { SIZE = 256 * KIB, MOVES = 40 };

static ucontext_t fiber, home;

/* The compiler may keep the address of a thread's variable across a call, so on the fiber only this touches the chain.
 */
static FRAME void check_from(void *const *returns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		PUSH(returns[i]);
	ENTER();
	check_below(4, "a fiber that has moved");
	POP(count + 1);
}

static FRAME void check_and_move(void *first, void *second)
{
	for (int i = 0; i < 2; i++) {
		check_from((void *[]){first, second, __builtin_return_address(0)}, 3);
		NEED(swapcontext(&fiber, &home) == 0);
	}
}

static FRAME void left(void *first)
{
	check_and_move(first, __builtin_return_address(0));
}

static FRAME void right(void *first)
{
	check_and_move(first, __builtin_return_address(0));
}

static FRAME void fiber_main(void)
{
	for (unsigned i = 0;; i++)
		(i % 3 ? left : right)(__builtin_return_address(0));
}

static FRAME void *resume(void *arg)
{
	struct chain own = chain;

	chain.count = 0;
	chain.bare = true;
	NEED(swapcontext(&home, &fiber) == 0);
	chain = own;
	return arg;
}

void test(void)
{
	char *stack = guarded(SIZE);

	NEED(getcontext(&fiber) == 0);
	fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
	makecontext(&fiber, fiber_main, 0);
	for (int move = 0; move < MOVES; move++) {
#if HAS_API
		EXPECT(move != MOVES / 2 || fuw_stack_register(stack, SIZE) == 0);
#endif
		if (move % 5 < 2)
			resume(NULL);
		else
			in_thread(resume, NULL);
	}
}
