/* Captures before every constructor, the library's own included, and after every destructor. */
// needs: glibc
#include "tests/scenarios/harness/harness.h"

static struct trace early;
static void *early_returns[2];
static bool destructor_ran;

static FRAME void take_early(void)
{
	early_returns[1] = __builtin_return_address(0);
	TAKE(early);
}

static FRAME void after_destructors(int status, void *arg)
{
	(void)status, (void)arg;
	NEED(destructor_ran);
	ENTER();
	check_below(3, "after destructors");
	in_thread(checking_thread, "a thread started after destructors");
	pass();
}

/* Handlers run in reverse, and the one that runs all destructors is registered after this. */
static FRAME void before_constructors(void)
{
	early_returns[0] = __builtin_return_address(0);
	take_early();
	NEED(on_exit(after_destructors, NULL) == 0);
}
__attribute__((section(".preinit_array"), used)) static void (*first)(void) = before_constructors;

__attribute__((destructor)) static void note_destructor(void)
{
	destructor_ran = true;
}

static FRAME void leave_by_exit(void)
{
	ENTER();
	PUSH(ANY_FRAME);
	PUSH(SYSTEM_FRAMES);
	exit(1);
}

FRAME void test(void)
{
	ENTER();
	EXPECT(early.count >= 3 && early.pcs[1] == early_returns[1] && early.pcs[2] == early_returns[0]);
	for (size_t i = 2; i < early.count; i++)
		EXPECT(is_system_code(early.pcs[i]));
	check_here("main");
	leave_by_exit();
}
