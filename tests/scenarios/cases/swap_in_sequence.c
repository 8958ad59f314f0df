/*
 * A sequence of stacks through a library is learnt, and then the library is swapped between two captures of it: for
 * another build at the same address, or the same build at another. No prediction outlives that, and no id.
 */
// needs: api new-glibc native
// plugin: small hop.c -DWORDS=4 -Wl,--build-id
// plugin: large hop.c -DWORDS=8 -Wl,--build-id
#include "tests/scenarios/harness/harness.h"

static struct fuw_depot *depot;
static void *last_return;

static FRAME void callee(void *shim_return)
{
	struct trace trace;

	PUSH(shim_return);
	ENTER();
	if (depot) {
		TAKE_BY(trace, fuw_depot_capture(depot, MAX_FRAMES));
		trace.count = fuw_depot_get(depot, (uint32_t)trace.count, trace.pcs, MAX_FRAMES);
	} else {
		TAKE(trace);
	}
	expect_trace(&trace, "in a sequence");
	POP(2);
	last_return = shim_return;
}

/* Each makes up for its library's frame, which it fills with what a stale word would look for. */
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

static FRAME void swap_often(void)
{
	ENTER();
	for (volatile int swap = 0; swap < 12; swap++) {
		const bool is_large = swap % 4 == 1;
		void *library;
		shim *hop = (shim *)load(is_large ? "./large.so" : "./small.so", "hop", &library);

		for (volatile int round = 0; round < 20; round++)
			(is_large ? small_caller : large_caller)(hop);
		NEED(dlclose(library) == 0);
		/* The next library cannot have this address. */
		if (swap % 4 == 2)
			NEED(mmap((void *)((uintptr_t)hop / PAGE * PAGE), PAGE, PROT_NONE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
	}
	LEAVE();
}

FRAME void test(void)
{
	ENTER();
	swap_often();
	depot = fuw_depot_create(256 * KIB);
	NEED(depot);
	swap_often();
	LEAVE();
}
