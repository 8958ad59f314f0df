/* A return address is overwritten. After the true frames may come the rubbish itself, but nothing else. */
#include "tests/scenarios/harness/harness.h"

static void *rubbish;

static FRAME void callee(void *shim_return)
{
	PUSH(shim_return);
	PUSH(rubbish);
	chain.optional = chain.count;
	/* Some threads and fibers mark their first frame with a return address of 0. */
	chain.stops = STOP(NO_RULE) | STOP(UNKNOWN_CODE) | STOP(BAD_STACK) | (rubbish ? 0 : STOP(COMPLETE));
	ENTER();
	check_here(shim_where);
	POP(3);
}

FRAME void test(void)
{
	static char data[64];
	const struct rubbish kinds[] = {{NULL, "zero"},
					{data + 8, "address of data"},
					{UNMAPPED, "unmapped address"},
					{guarded(PAGE) - 64, "inaccessible address"},
#ifdef __x86_64__ /* elsewhere the top bits may be a signature, which a trace leaves out */
					{NON_CANONICAL, "non-canonical address"},
					{(void *)-1, "all ones"},
#endif
					{(void *)8, "small number"}};

	ENTER();
	for (size_t i = 0; i < COUNT(kinds); i++) {
		rubbish = kinds[i].value;
		shim_where = kinds[i].name;
		with_return_address(callee, rubbish);
	}
	LEAVE();
}
