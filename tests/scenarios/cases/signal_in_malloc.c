/* The first capture of the process comes from a signal inside malloc(), and more follow at every instruction. */
// needs: step glibc
#include "tests/scenarios/harness/step.h"

static FRAME void use_heap(void)
{
	void *volatile block = malloc(5000);
	void *volatile larger = realloc(block, 9000);

	free(larger ? larger : block);
}

static bool inside_libc(const char *pc)
{
	return is_in_libc(pc);
}

FRAME void test(void)
{
	ENTER();
	use_heap();
	step_through(use_heap, (struct stepping){.observe = inside_libc});
	LEAVE();
}
