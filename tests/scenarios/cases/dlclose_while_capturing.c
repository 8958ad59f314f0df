/* Threads capture through a plugin of their own while each of the others loads and unloads theirs. */
// needs: glibc
// plugin: a hop.c -DWORDS=4 -Wl,--build-id
// plugin: b hop.c -DWORDS=8 -Wl,--build-id
// plugin: c hop.c -DWORDS=12 -Wl,--build-id=none
#include "tests/scenarios/harness/harness.h"

static FRAME void *churn(void *path)
{
	ENTER();
	shim_where = path;
	for (int round = 0; round < 300; round++) {
		void *library;

		((shim *)load(path, "hop", &library))(checking_callee, NULL);
#if HAS_API
		EXPECT(round % 16 || fuw_refresh() >= 0);
#endif
		NEED(dlclose(library) == 0);
	}
	LEAVE();
	return NULL;
}

FRAME void test(void)
{
	pthread_t a = start_thread(churn, "./a.so", NULL, 0), b = start_thread(churn, "./b.so", NULL, 0);

	ENTER();
	churn("./c.so");
	join_thread(a);
	join_thread(b);
	LEAVE();
}
