/* A call is a function's last instruction, so it returns to the first of the next, whose rules are different. */
#include "tests/scenarios/harness/harness.h"

static FRAME void never_returns(void *shim_return)
{
	PUSH(shim_return);
	ENTER();
	NEED(__builtin_return_address(0) == after_final_call);
	check_here("below a final call");
	pass();
}

FRAME void test(void)
{
	ENTER();
	ends_in_call(never_returns);
}
