/* The context of another thread, which stands still in a handler. Once that thread has gone, its stack is not read. */
// needs: api
#include <semaphore.h>

#include "tests/scenarios/harness/harness.h"

enum { SIZE = 512 * KIB };

static sem_t parked, released;
static ucontext_t parked_context;
static struct chain parked_chain;

static void park(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info;
	PUSH(CONTEXT_PC(uc));
	parked_chain = chain;
	POP(1);
	parked_context = *(ucontext_t *)uc;
	sem_post(&parked);
	sem_wait(&released);
	RESUME_AFTER_TRAP(uc);
}

static FRAME void *body(void *arg)
{
	ENTER();
	check_here("before parking");
	TRAP();
	LEAVE();
	return arg;
}

void test(void)
{
	char *stack = guarded(SIZE);

	NEED(sem_init(&parked, 0, 0) == 0 && sem_init(&released, 0, 0) == 0);
	on_signal(SIGTRAP, park, 0);

	pthread_t thread = start_thread(body, NULL, stack, SIZE);

	sem_wait(&parked);
	chain = parked_chain;
	check_context(&parked_context, "another thread");
	sem_post(&released);
	join_thread(thread);
	NEED(mprotect(stack, SIZE, PROT_NONE) == 0);
	chain.optional = chain.count - 1;
	chain.stops = STOP(UNREADABLE);
	check_context(&parked_context, "a thread that has gone");
}
