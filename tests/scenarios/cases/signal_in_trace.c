/*
 * A timer interrupts a capture, and its handler captures through 12,000 functions that the thread has not met: enough
 * to recycle any cache that the interrupted one is reading.
 */
#include "tests/scenarios/harness/harness.h"

static volatile bool nested;

static FRAME void inner_trace(void)
{
	static void *pcs[1 + LINKS];
	size_t count;

	WATCHED(count = TRACE(pcs, COUNT(pcs)));
	EXPECT(count == COUNT(pcs));
	for (size_t i = 1; i < count; i++)
		EXPECT(pcs[i] == (char *)long_chain + (LINKS - i) * LINK_SIZE + LINK_RETURN);
}

static void on_timer(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info, (void)uc;
	if (tracing && !nested) {
		long_chain(inner_trace);
		nested = true;
	}
}

static FRAME void *round_of_traces(void *arg)
{
	ENTER();
	nested = false;
	check_below(100, "before the signal");
	mask_signal(SIG_UNBLOCK, SIGALRM);
	while (!nested)
		check_below(100, "interrupted capture");
	mask_signal(SIG_BLOCK, SIGALRM);
	check_below(100, "after the signal");
	LEAVE();
	return arg;
}

void test(void)
{
	mask_signal(SIG_BLOCK, SIGALRM);
	on_signal(SIGALRM, on_timer, SA_RESTART);
	set_timer(300);
	for (int round = 0; round < 12; round++)
		in_thread(round_of_traces, NULL);
}
