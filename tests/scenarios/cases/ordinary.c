/* The main thread, a new thread, a signal handler on either stack, and a rule that is an expression. */
#include "tests/scenarios/harness/harness.h"

FRAME void test(void)
{
	ENTER();
	check_below(3, "main thread");
	in_thread(checking_thread, "new thread");
	with_expression(checking_callee);
	on_signal(SIGTRAP, checking_handler, SA_ONSTACK);
	TRAP();
	use_altstack(guarded(128 * KIB), 128 * KIB);
	TRAP();
	LEAVE();
}
