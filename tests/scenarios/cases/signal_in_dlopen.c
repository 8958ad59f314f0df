/* A signal at every instruction of dl_iterate_phdr(), dlopen(), dlsym() and dlclose(), with their locks half taken. */
// needs: step new-glibc
// plugin: small calls_back.c -nostartfiles
// flags: -rdynamic
#include <link.h>

#include "tests/scenarios/harness/step.h"

static int events;

void plugin_event(void)
{
	events++;
}

static int first_only(struct dl_phdr_info *module, size_t size, void *arg)
{
	(void)module, (void)size, (void)arg;
	return 1;
}

static FRAME void use_loader(void)
{
	void *library;

	dl_iterate_phdr(first_only, NULL);
	load("./small.so", "closed", &library);
	dlclose(library);
}

FRAME void test(void)
{
	ENTER();
	in_thread(checking_thread, "first thread"); /* locks are real from now on */
	step_through(use_loader, (struct stepping){0});
	NEED(events == 2);
	LEAVE();
}
