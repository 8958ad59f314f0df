/* From qsort()'s callback and from a handler of raise(), a stack reaches main(). With musl, that takes tables. */
// needs: api
#include "tests/scenarios/harness/harness.h"

static int captures;

/* In a static program, libc's frames cannot be told by their address: the real callers must follow some others. */
static void expect_callers(void)
{
	const bool has_rules = LIBC_HAS_RULES || getenv("FASTUNWIND_PATH");
	void *pcs[MAX_FRAMES];

	for (int round = 0; round < ROUNDS; round++, captures++) {
		struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = MAX_FRAMES};
		size_t at = 0;

		WATCHED(fuw_capture(&trace));
		EXPECT(trace.stop == FUW_STOP_COMPLETE || (!has_rules && trace.stop == FUW_STOP_NO_RULE));
		if (trace.stop != FUW_STOP_COMPLETE)
			continue;
		while (at < trace.count && pcs[at] != chain.pc[chain.count - 1])
			at++;
		for (size_t left = chain.count; left--; at++)
			EXPECT(at < trace.count && pcs[at] == chain.pc[left]);
		EXPECT_AT_MOST(trace.count - at, 3);
	}
}

static int compare(const void *a, const void *b)
{
	expect_callers();
	return *(const int *)a - *(const int *)b;
}

static void on_raise(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info, (void)uc;
	expect_callers();
}

static FRAME void *call_back(void *arg)
{
	int numbers[] = {5, 3, 8, 1, 9, 2, 7};

	ENTER();
	captures = 0;
	raise(SIGUSR1);
	qsort(numbers, COUNT(numbers), sizeof *numbers, compare);
	NEED(captures > ROUNDS);
	LEAVE();
	return arg;
}

FRAME void test(void)
{
	ENTER();
	on_signal(SIGUSR1, on_raise, 0);
	call_back(NULL);
	in_thread(call_back, NULL);
	LEAVE();
}
