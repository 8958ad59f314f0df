/* With the page cache on, a second answer needs no system call, in any thread, and no answer outlives its flush. */
// needs: api native plain
// once
#include "tests/scenarios/harness/filter.h"

enum { SIZE = 64 * KIB, CHANGES = 2000 };

static char *page, *fiber_stack;
static atomic_bool done;

static FRAME void fiber_main(void)
{
	ENTER();
	check_below(10, "a fiber that is not registered");
	LEAVE();
}

static void *ask_without_probing(void *arg)
{
	on_stack(fiber_main, fiber_stack + SIZE);
	allow_only_calls(NULL, 0);
	EXPECT(fuw_readable(page, PAGE));
	on_stack(fiber_main, fiber_stack + SIZE);
	WATCHED(fuw_page_cache_flush(page, PAGE));
	return arg;
}

static void *keep_asking(void *arg)
{
	while (!done)
		fuw_readable(page, 1);
	return arg;
}

/* A probe that began before a change must not put its answer into the cache after the flush. */
static void race_with_probes(void)
{
	pthread_t asker = start_thread(keep_asking, NULL, NULL, 0);

	for (int i = 0; i < CHANGES; i++) {
		NEED(mprotect(page, PAGE, i % 2 ? PROT_READ : PROT_NONE) == 0);
		fuw_page_cache_flush(page + i % 3, 1);
		for (int round = 0; round < 8; round++)
			EXPECT(fuw_readable(page, 1) == i % 2);
	}
	done = true;
	join_thread(asker);
}

void test(void)
{
	page = guarded(PAGE);
	fiber_stack = guarded(SIZE);
	EXPECT(fuw_page_cache_enable(true) == 0 && fuw_readable(page, PAGE));
	start_confined(ask_without_probing, NULL);
	wait_for_confined();
	race_with_probes();

	/* While the cache is off the host reports nothing. */
	EXPECT(fuw_readable(page, 1) && fuw_page_cache_enable(false) == 0);
	NEED(mprotect(page, PAGE, PROT_NONE) == 0);
	EXPECT(!fuw_readable(page, 1));
	EXPECT(fuw_page_cache_enable(true) == 0 && !fuw_readable(page, 1));
}
