/* errno survives first and later captures, one from a context, and one whose probes fail. */
#include "tests/scenarios/harness/harness.h"

static FRAME void *check_errno(void *where)
{
	ENTER();
	errno = EDOM;
	check_here(where);
	EXPECT(errno == EDOM);
	LEAVE();
	return NULL;
}

FRAME void test(void)
{
	ENTER();
	check_errno("first capture");
	in_thread(check_errno, "new thread");
	on_signal(SIGTRAP, checking_handler, 0);
	errno = EDOM;
	TRAP();
	EXPECT(errno == EDOM);
	shim_stops = STOP(UNREADABLE) | STOP(BAD_STACK);
	with_frame_pointer(checking_callee, guarded(PAGE) - 64);
	EXPECT(errno == EDOM);
	LEAVE();
}
