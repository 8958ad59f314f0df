/* A handler looks up an address in a library at every instruction of its dlclose(), in each kind of namespace. */
// needs: api new-glibc step
// plugin: hop hop.c -Wl,--build-id -nostdlib
// once
#include "tests/scenarios/harness/step.h"

static void *library, *address;
static int found, missed;

static bool look_up(const char *pc)
{
	struct fuw_module module = {.size = sizeof module};

	(void)pc;
	if (fuw_module_find(address, &module) == 0)
		found++;
	else
		missed++;
	return false;
}

static FRAME void close_library(void)
{
	NEED(dlclose(library) == 0);
}

FRAME void test(void)
{
	static const Lmid_t namespaces[] = {LM_ID_BASE, LM_ID_NEWLM, LM_ID_NEWLM};

	ENTER();
	for (size_t i = 0; i < COUNT(namespaces); i++) {
		/* Then the one that is closed is not the first after the program's. */
		NEED(i != 2 || dlmopen(LM_ID_NEWLM, "./hop.so", RTLD_NOW));
		library = dlmopen(namespaces[i], "./hop.so", RTLD_NOW);
		NEED(library && (address = dlsym(library, "hop")));
		found = missed = 0;
		step_through(close_library, (struct stepping){.observe = look_up});
		EXPECT(found && missed);
	}
	LEAVE();
}
