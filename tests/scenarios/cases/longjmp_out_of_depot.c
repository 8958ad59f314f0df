/* Captures of deep stacks are left by siglongjmp() with their buffers. Later ones still need no system call. */
// needs: api native plain glibc
// once
#include <setjmp.h>

#include "tests/scenarios/harness/filter.h"

enum { ESCAPES = 100, DEPTH = 200, DEPOT_SIZE = 256 * KIB };

static sigjmp_buf escape;
static struct fuw_depot *depot;

static void on_fault(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info, (void)uc;
	siglongjmp(escape, 1);
}

static FRAME size_t stored_below(int depth)
{
	static void *pcs[MAX_FRAMES];

	if (depth)
		return stored_below(depth - 1);
	return fuw_depot_get(depot, fuw_depot_capture(depot, MAX_FRAMES), pcs, MAX_FRAMES);
}

static FRAME void *escape_and_go_on(void *arg)
{
	/* A capture faults on this depot once it has walked the stack. */
	depot = fuw_depot_create(DEPOT_SIZE);
	NEED(depot && mprotect(depot, DEPOT_SIZE, PROT_READ) == 0);
	for (volatile int i = 0; i < ESCAPES; i++)
		if (!sigsetjmp(escape, 1))
			fail("setup: %zu frames, and no fault", stored_below(DEPTH));
	NEED(mprotect(depot, DEPOT_SIZE, PROT_READ | PROT_WRITE) == 0);
	for (volatile int round = 0; round < 2 * ROUNDS; round++) {
		if (round == ROUNDS)
			allow_only_calls(NULL, 0);
		EXPECT(stored_below(DEPTH) > DEPTH);
	}
	return arg;
}

void test(void)
{
	on_signal(SIGSEGV, on_fault, 0);
	in_child(escape_and_go_on, NULL);
}
