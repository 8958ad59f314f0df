/* Another thread holds the loader's locks for ever: it sits in dl_iterate_phdr() inside a constructor. */
// needs: glibc
// plugin: blocker calls_back.c
// plugin: hop hop.c
// flags: -rdynamic
#include <link.h>
#include <semaphore.h>

#include "tests/scenarios/harness/harness.h"

static sem_t parked;

static int park(struct dl_phdr_info *module, size_t size, void *arg)
{
	(void)module, (void)size, (void)arg;
	sem_post(&parked);
	for (;;)
		pause();
	return 0;
}

void plugin_event(void)
{
	dl_iterate_phdr(park, NULL);
}

static void *open_blocker(void *arg)
{
	dlopen("./blocker.so", RTLD_NOW);
	fail("setup: the constructor did not block");
	return arg;
}

FRAME void test(void)
{
	shim *hop = (shim *)load("./hop.so", "hop", NULL);

	ENTER();
	NEED(sem_init(&parked, 0, 0) == 0);
	start_thread(open_blocker, NULL, NULL, 0);
	NEED(sem_wait(&parked) == 0);
	check_below(3, "the program");
	hop(checking_callee, NULL);
	LEAVE();
}
