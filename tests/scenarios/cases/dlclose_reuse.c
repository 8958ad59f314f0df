/*
 * Libraries that differ only in the size of one frame are loaded in turn at one address, and nobody tells the
 * unwinder. Their callers make up for the difference, and each frame is filled with the return address that the other
 * library had: an old rule, or an old trace, finds all that it expects and names the wrong caller.
 */
// needs: glibc native
// plugin: small hop.c -DWORDS=4 -Wl,--build-id
// plugin: large hop.c -DWORDS=8 -Wl,--build-id
// plugin: small-no-id hop.c -DWORDS=4 -Wl,--build-id=none
// plugin: large-no-id hop.c -DWORDS=8 -Wl,--build-id=none
#include "tests/scenarios/harness/harness.h"

static void *last_return, *last_call_site;
static int reuses;

static FRAME void callee(void *shim_return)
{
	PUSH(shim_return);
	ENTER();
	check_here(shim_where);
	POP(2);
	reuses += last_call_site == __builtin_return_address(0);
	last_call_site = __builtin_return_address(0);
	last_return = shim_return;
}

#define CALLER(name, words)                 \
	static FRAME void name(shim *hop)   \
	{                                   \
		void *volatile room[words]; \
		ENTER();                    \
		room[0] = last_return;      \
		hop(callee, room[0]);       \
		LEAVE();                    \
	}
CALLER(large_caller, 8)
CALLER(small_caller, 4)

static FRAME void trace_through(const char *file, void (*caller)(shim *hop))
{
	void *library;

	ENTER();
	shim_where = file;
	unlink("loaded.so");
	NEED(link(file, "loaded.so") == 0);
	caller((shim *)load("./loaded.so", "hop", &library));
	NEED(dlclose(library) == 0);
	LEAVE();
}

FRAME void test(void)
{
	static const char *const pairs[][2] = {
		{"small.so", "large.so"}, {"small-no-id.so", "large-no-id.so"}, {"small.so", "large-no-id.so"}};

	ENTER();
	check_here("before any library");
	for (size_t pair = 0; pair < COUNT(pairs); pair++) {
		reuses = 0;
		for (volatile int i = 0; i < 6; i++)
			trace_through(pairs[pair][i % 2], i % 2 ? small_caller : large_caller);
		NEED(reuses >= 2);
	}
	LEAVE();
}
