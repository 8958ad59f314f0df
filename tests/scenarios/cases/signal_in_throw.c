/* A signal at every instruction of a throw, a cleanup and a catch. */
// needs: step glibc c++
// plugin: thrower thrower.cc
#include "tests/scenarios/harness/step.h"

FRAME void test(void)
{
	void (*throw_and_catch)(void) = (void (*)(void))load("./thrower.so", "throw_and_catch", NULL);

	ENTER();
	throw_and_catch(); /* binds symbols, which would be most of the steps */
	step_through(throw_and_catch, (struct stepping){.also_right = keeps_outer_frames});
	LEAVE();
}
