/* The first capture comes when no descriptor and no memory can be had. Later there is memory again. */
// needs: native plain
#include <sys/resource.h>

#include "tests/scenarios/harness/harness.h"

static FRAME void *starved(void *where)
{
	struct rlimit usual, none;

	ENTER();
	NEED(getrlimit(RLIMIT_AS, &usual) == 0);
	none = (struct rlimit){0, usual.rlim_max};
	NEED(setrlimit(RLIMIT_AS, &none) == 0);
	NEED(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
	check_below(20, where);
	TRAP();
	NEED(setrlimit(RLIMIT_AS, &usual) == 0);
	check_below(20, "with memory again");
	LEAVE();
	return NULL;
}

FRAME void test(void)
{
	ENTER();
	on_signal(SIGTRAP, checking_handler, 0);
	NEED(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
	starved("main thread");
	in_thread(starved, "new thread");
	LEAVE();
}
