/* A frame whose rule needs the frame pointer, first intact so that it may be cached, and then with that damaged. */
#include "tests/scenarios/harness/harness.h"

enum { SIZE = 512 * KIB };

static FRAME void try_value(void *rubbish, uint32_t stops, const char *name)
{
	ENTER();
	shim_where = name;
	shim_stops = stops;
	with_frame_pointer(checking_callee, rubbish);
	LEAVE();
}

static FRAME void *body(void *stack_top)
{
	const uint32_t unusable = STOP(UNREADABLE) | STOP(BAD_STACK);
	char *page = guarded(PAGE);
	_Alignas(16) void *loop[2] = {loop, with_frame_pointer_return};

	ENTER();
	try_value(NULL, 0, "intact");
	try_value(UNMAPPED, unusable, "unmapped address");
	try_value(NON_CANONICAL, unusable, "non-canonical address");
	try_value((void *)-16, unusable, "address that wraps");
	try_value((char *)stack_top + 64, STOP(UNREADABLE), "guard just above the stack");
	/* musl keeps this thread's control block apart from its stack, which then looks like a fiber's. */
	try_value(page + 64, STOP(BAD_STACK) | (LIBC_HAS_RULES ? 0 : STOP(COMPLETE)), "page of zeros");
	try_value(page + PAGE - 12, unusable, "end of a page");
	NEED(mprotect(page, PAGE, PROT_NONE) == 0);
	try_value(page + 64, unusable, "page that was readable");
	try_value(NULL, 0, "intact again");

	/* A frame that names itself as its caller may be reported once, but not again. */
	PUSH(with_frame_pointer_return);
	try_value(loop, STOP(BAD_STACK), "cycle");
	return NULL;
}

void test(void)
{
	char *stack = guarded(SIZE);

	join_thread(start_thread(body, stack + SIZE, stack, SIZE));
}
