/*
 * Protection keys hide what is mapped: code that may only be executed, and from a signal handler, a stack that has a
 * key. Captures through both are exact, and leave the thread's rights as they were.
 */
// needs: api keys plain new-glibc
#include "tests/scenarios/harness/harness.h"

enum { SIZE = 128 * KIB };

static int hidden_key;

/* Alone in its page. */
static FRAME __attribute__((section("own_pages"), aligned(4096))) void execute_only(void (*callee)(const char *))
{
	ENTER();
	callee("below execute-only code");
	LEAVE();
}
static __attribute__((used, section("own_pages"), aligned(4096))) void next_page(void)
{
}

static FRAME void handler(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info;
	NEED(pkey_get(hidden_key) == PKEY_DISABLE_ACCESS);
	CHECK_SIGNAL(uc, "a handler that may not read the stack");
	EXPECT(pkey_get(hidden_key) == PKEY_DISABLE_ACCESS);
}

static FRAME void fiber_main(void)
{
	ENTER();
	check_below(3, "a stack with a key");
	TRAP();
	LEAVE();
}

static FRAME void *thread_main(void *unused)
{
	volatile char *const below_tls = __builtin_alloca(32 * KIB);

	ENTER();
	below_tls[0] = 0;
	use_altstack(guarded(SIZE), SIZE);
	fiber_main();
	fiber_main();
	LEAVE();
	return unused;
}

FRAME void test(void)
{
	char *stack = guarded(SIZE);

	ENTER();
	hidden_key = pkey_alloc(0, 0);
	NEED(hidden_key > 0 && pkey_mprotect(stack, SIZE, PROT_READ | PROT_WRITE, hidden_key) == 0);
	NEED(mprotect((void *)execute_only, 4096, PROT_EXEC) == 0 && !fuw_readable((void *)execute_only, 1));
	execute_only(check_here);
	EXPECT(!fuw_readable((void *)execute_only, 1));

	use_altstack(guarded(SIZE), SIZE);
	on_signal(SIGTRAP, handler, SA_ONSTACK);
	on_stack(fiber_main, stack + SIZE);
	EXPECT(fuw_stack_register(stack, SIZE) == 0);
	on_stack(fiber_main, stack + SIZE);

	/* A thread's own stack. Its top holds the TLS, which a handler must be able to read. */
	stack = guarded(2 * SIZE);
	NEED(pkey_mprotect(stack, 2 * SIZE - 32 * KIB, PROT_READ | PROT_WRITE, hidden_key) == 0);
	join_thread(start_thread(thread_main, NULL, stack, 2 * SIZE));
	LEAVE();
}
