/* Runaway recursion, in a second thread and in the main one. The interrupted stack pointer is unreadable. */
// needs: native
#include <setjmp.h>
#include <sys/resource.h>

#include "tests/scenarios/harness/harness.h"

enum { ALTERNATE_SIZE = 128 * KIB, THREAD_SIZE = 512 * KIB, MAIN_SIZE = 1024 * KIB };

static sigjmp_buf escape;

static FRAME void on_overflow(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info;
	NEED(runaway_levels > 10 && runaway_levels < MAX_FRAMES - 20);
	PUSH(shim_caller);
	for (long i = 1; i < runaway_levels; i++)
		PUSH(runaway_return);
	CHECK_SIGNAL(uc, "overflowed stack");
	POP(runaway_levels);
	siglongjmp(escape, 1);
}

static FRAME void *overflow(void *arg)
{
	ENTER();
	use_altstack(guarded(ALTERNATE_SIZE), ALTERNATE_SIZE);
	runaway_levels = 0;
	if (!sigsetjmp(escape, 1))
		runaway();
	check_here("after the overflow");
	LEAVE();
	return arg;
}

FRAME void test(void)
{
	ENTER();
	on_signal(SIGSEGV, on_overflow, SA_ONSTACK);
	join_thread(start_thread(overflow, NULL, guarded(THREAD_SIZE), THREAD_SIZE));
	NEED(setrlimit(RLIMIT_STACK, &(struct rlimit){MAIN_SIZE, MAIN_SIZE}) == 0);
	overflow(NULL);
	LEAVE();
}
