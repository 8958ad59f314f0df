/* A signal at every instruction of registered code, and of the calls that register code and stacks. */
// needs: api step glibc
#include "tests/scenarios/harness/step.h"

static char *page, *stack;
static shim *code;

static void nothing(void *shim_return)
{
	(void)shim_return;
}

static FRAME void use_registries(void)
{
	EXPECT(register_with_rules(&small_snippet, page, "stepped") == 0 && fuw_stack_register(stack, PAGE) == 0);
	code(nothing, NULL);
	EXPECT(fuw_code_unregister(page) == 0 && fuw_stack_unregister(stack) == 0);
}

FRAME void test(void)
{
	ENTER();
	page = guarded(PAGE);
	stack = guarded(PAGE);
	code = emit(&small_snippet, page);
	step_through(use_registries, (struct stepping){0});
	LEAVE();
}
