/* A signal at every instruction of a first call through the PLT, whose resolver bases its frame on rbx, and a second.
 */
// needs: step glibc
// flags: -Wl,-z,lazy -fplt
#include "tests/scenarios/harness/step.h"

static int steps_in_loader;

static bool count_loader(const char *pc)
{
	steps_in_loader += is_system_code(pc) && !is_in_libc(pc);
	return true;
}

static FRAME void call_twice(void)
{
	volatile long sink = a64l("x");

	sink = a64l(sink ? "y" : "z");
	(void)sink;
}

FRAME void test(void)
{
	ENTER();
	step_through(call_twice, (struct stepping){.observe = count_loader});
	NEED(steps_in_loader > 50);
	LEAVE();
}
