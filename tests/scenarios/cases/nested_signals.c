/* Handlers inside handlers, of which the inner ones run on an alternate stack that lies above or below the thread's. */
#include "tests/scenarios/harness/harness.h"

enum { SIZE = 512 * KIB, LEVELS = 6 };

static int level;
static char *alternate;

static FRAME void on_trap(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info;
	CHECK_SIGNAL(uc, "a nested handler");
	if (++level == LEVELS / 2)
		on_signal(SIGTRAP, on_trap, SA_NODEFER | SA_ONSTACK);
	if (level < LEVELS) {
		PUSH(CONTEXT_PC(uc));
		ENTER();
		TRAP();
		POP(2);
	}
	CHECK_SIGNAL(uc, "a handler, after those inside it");
	RESUME_AFTER_TRAP(uc);
}

static FRAME void *body(void *arg)
{
	ENTER();
	use_altstack(alternate, SIZE);
	for (int round = 0; round < ROUNDS; round++) {
		level = 0;
		on_signal(SIGTRAP, on_trap, SA_NODEFER);
		TRAP();
	}
	use_altstack(NULL, SIZE);
	LEAVE();
	return arg;
}

void test(void)
{
	char *stacks[] = {guarded(SIZE), guarded(SIZE)};

	for (int i = 0; i < 2; i++) {
		alternate = stacks[i];
		join_thread(start_thread(body, NULL, stacks[1 - i], SIZE));
	}
}
