/* A walk stops at code of a module that has no rules for it, unless a table has rules derived from that code. */
#include "tests/scenarios/harness/harness.h"

FRAME void test(void)
{
	ENTER();
	shim_stops = STOP(NO_RULE) | (getenv("FASTUNWIND_PATH") ? STOP(COMPLETE) : 0);
	without_rules(checking_callee);
	LEAVE();
}
