/* A timer's handler leaves captures by siglongjmp(), wherever they happen to be. Later captures are exact. */
#include <setjmp.h>

#include "tests/scenarios/harness/harness.h"

enum { ESCAPES = 300 };

static sigjmp_buf escape;
static volatile int escapes;

static void on_timer(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info, (void)uc;
	if (tracing)
		siglongjmp(escape, 1);
}

FRAME void test(void)
{
	ENTER();

	size_t depth = chain.count;

	mask_signal(SIG_BLOCK, SIGALRM);
	on_signal(SIGALRM, on_timer, SA_RESTART);
	set_timer(200);
	while (escapes++ < ESCAPES) {
		if (!sigsetjmp(escape, 1)) {
			mask_signal(SIG_UNBLOCK, SIGALRM);
			for (int i = 0;; i++)
				check_below(i * 7 % 60, "between signals");
		}
		tracing = 0;
		chain.count = depth;
		check_below(escapes % 60, "after a jump");
	}
	LEAVE();
}
