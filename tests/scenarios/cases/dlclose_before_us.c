/* A library that was open before the unwinder arrived is not permanent: other code may take its place. */
// needs: glibc native
// plugin: tracer tracer.c
// plugin: small hop.c -DWORDS=4 -Wl,--build-id
// plugin: large hop.c -DWORDS=8 -Wl,--build-id
// once
#include "tests/scenarios/harness/late.h"

static FRAME void callee(void *shim_return)
{
	PUSH(shim_return);
	ENTER();
	check_with_plugin("through a plugin");
	POP(2);
}

FRAME void test(void)
{
	void *library;
	shim *first = (shim *)load("./small.so", "hop", &library), *second;

	ENTER();
	load_tracer();
	first(callee, NULL);
	NEED(dlclose(library) == 0);
	second = (shim *)load("./large.so", "hop", NULL);
	NEED(second == first);
	second(callee, NULL);
	LEAVE();
}
