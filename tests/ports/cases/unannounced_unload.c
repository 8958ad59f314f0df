/*
 * A library that captures have passed through is unloaded, and another takes its place, with no fuw_refresh(). A stack
 * may end there, but neither the old library's rules nor its name may be used.
 */
// needs: api glibc
// plugin: small hop.c -DWORDS=4 -Wl,--build-id
// plugin: large hop.c -DWORDS=8 -Wl,--build-id
// plugin: small-no-id hop.c -DWORDS=4 -Wl,--build-id=none
// plugin: large-no-id hop.c -DWORDS=8 -Wl,--build-id=none
#include "tests/scenarios/harness/harness.h"

/* The frame is full of a return address that an old rule would find. */
static FRAME void pass_through(shim *hop, const char *file)
{
	struct fuw_module module = {.size = sizeof module};
	const bool is_found = fuw_module_find((void *)hop, &module) == 0;

	ENTER();
	EXPECT(is_found ? strstr(module.path, file + 2) || (shim_stops && !*module.path) : shim_stops != 0);
	shim_where = file;
	hop(checking_callee, call_pointer_return);
	LEAVE();
}

static FRAME void replace(const char *old_file, const char *new_file)
{
	struct fuw_module module = {.size = sizeof module};
	void *library, *const old_hop = load(old_file, "hop", &library);

	ENTER();
	shim_stops = 0;
	pass_through((shim *)old_hop, old_file);
	NEED(dlclose(library) == 0);
	EXPECT(fuw_module_find(old_hop, &module) == -ENOENT);

	library = dlopen(new_file, RTLD_NOW);
	NEED(library);
	if (!loader_finds_objects())
		shim_stops = STOP(COMPLETE) | STOP(UNKNOWN_CODE);
	pass_through((shim *)dlsym(library, "hop"), new_file);
	NEED(dlclose(library) == 0);
	LEAVE();
}

FRAME void test(void)
{
	ENTER();
	replace("./small.so", "./large.so");
	replace("./large.so", "./small-no-id.so");
	replace("./small-no-id.so", "./large-no-id.so");
	replace("./large-no-id.so", "./small.so");
	LEAVE();
}
