/* A signal at every instruction of setjmp() and longjmp(), whose rules name the destination as its caller. */
// needs: step glibc
#include <setjmp.h>

#include "tests/scenarios/harness/step.h"

static jmp_buf target;

static FRAME void jump(void)
{
	longjmp(target, 1);
}

static FRAME void set_and_jump(void)
{
	if (!setjmp(target))
		jump();
}

FRAME void test(void)
{
	ENTER();
	for (int round = 0; round < 2; round++)
		step_through(set_and_jump, (struct stepping){.also_right = keeps_outer_frames});
	LEAVE();
}
