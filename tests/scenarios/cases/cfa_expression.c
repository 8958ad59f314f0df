/* A signal at every instruction of hand-written code with correct but unusual rules. */
// needs: step
#include "tests/scenarios/harness/step.h"

FRAME void test(void)
{
	ENTER();
	for (int round = 0; round < 2; round++)
		step_through(unusual_rules, (struct stepping){0});
	LEAVE();
}
