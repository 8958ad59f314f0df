/* The alternate stack leaves 4 KiB below the handler, as the classic SIGSTKSZ does with AVX-512. Below is a guard. */
// needs: plain
#include "tests/scenarios/harness/harness.h"

enum { ROOM = 4 * KIB, LARGE = 64 * KIB, MAX = 16 };

static struct trace plain, from_context;
static volatile bool measuring;
static char *volatile handler_sp;
static void *volatile trampoline, *volatile interrupted;

static FRAME void on_trap(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info;
	handler_sp = STACK_POINTER();
	if (!measuring) {
		trampoline = __builtin_return_address(0);
		interrupted = (void *)CONTEXT_PC(uc);
		TAKE_BY(plain, TRACE(plain.pcs, MAX));
		WATCHED(from_context.count = TRACE_CONTEXT(uc, from_context.pcs, MAX));
	}
	RESUME_AFTER_TRAP(uc);
}

static FRAME void trap_and_check(void)
{
	ENTER();
	TRAP();
	if (!measuring) {
		PUSH(interrupted);
		expect_trace(&from_context, "small stack");
		PUSH(trampoline);
		expect_trace(&plain, "small stack");
		POP(2);
	}
	LEAVE();
}

FRAME void test(void)
{
	char *stack = guarded(LARGE);

	ENTER();
	on_signal(SIGTRAP, on_trap, SA_ONSTACK);
	use_altstack(stack, LARGE);
	measuring = true;
	trap_and_check();
	measuring = false;
	use_altstack(stack, (size_t)(stack + LARGE - handler_sp + ROOM + 63) / 64 * 64);
	trap_and_check();
	trap_and_check();
	LEAVE();
}
