/* The unwinder arrives by dlopen(), so dynamic TLS would be allocated at each thread's first capture. */
// needs: late-tls
// plugin: tracer tracer.c
#include "tests/scenarios/harness/late.h"

FRAME void test(void)
{
	ENTER();
	load_tracer();
	check_with_plugin("thread older than the library");
	in_thread(check_with_plugin, "new thread");
	LEAVE();
}
