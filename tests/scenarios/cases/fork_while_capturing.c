/*
 * A thread forks while others capture and register. In the child it has a new id, and must keep its cache to itself
 * while new threads look for free ones. No lock stays taken there.
 */
// needs: native plain
// once
#include "tests/scenarios/harness/harness.h"

enum { FORKS = 20, THREADS = 4 };

static atomic_bool done;

static void use_registry(char *page)
{
#if HAS_API
	EXPECT(fuw_stack_register(page, PAGE) == 0 && fuw_stack_unregister(page) == 0);
#endif
	(void)page;
}

static FRAME void *capture_awhile(void *where)
{
	ENTER();
	for (int i = 0; i < 50; i++)
		check_below(i, where);
	LEAVE();
	return NULL;
}

static FRAME void *capture_until_done(void *page)
{
	ENTER();
	while (!done) {
		check_below(20, "the parent");
		use_registry(page);
	}
	LEAVE();
	return NULL;
}

static FRAME void *in_the_child(void *arg)
{
	pthread_t threads[THREADS];

	ENTER();
	for (int i = 0; i < THREADS; i++)
		threads[i] = start_thread(capture_awhile, "a thread of the child", NULL, 0);
	capture_awhile("the thread that forked");
	use_registry(guarded(PAGE));
	for (int i = 0; i < THREADS; i++)
		join_thread(threads[i]);
	LEAVE();
	return arg;
}

static FRAME void *fork_often(void *arg)
{
	ENTER();
	check_below(20, "before forking");
	for (int i = 0; i < FORKS; i++)
		in_child(in_the_child, NULL);
	LEAVE();
	return arg;
}

FRAME void test(void)
{
	pthread_t other = start_thread(capture_until_done, guarded(PAGE), NULL, 0);

	ENTER();
	fork_often(NULL);
	in_thread(fork_often, NULL);
	done = true;
	join_thread(other);
	LEAVE();
}
