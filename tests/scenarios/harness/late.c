#include "tests/scenarios/harness/late.h"

static void *(*plugin_take)(struct trace *trace);

void load_tracer(void)
{
	NEED(!dlsym(RTLD_DEFAULT, "fuw_backtrace") && !dlsym(RTLD_DEFAULT, "unw_backtrace"));
	plugin_take = (void *(*)(struct trace *))load("./tracer.so", "plugin_take", NULL);
}

FRAME void *check_with_plugin(void *where)
{
	struct trace trace;
	void *return_address;

	ENTER();
	for (volatile int round = 0; round < ROUNDS; round++) {
		WATCHED(return_address = plugin_take(&trace));
		PUSH(return_address);
		expect_trace(&trace, where);
		POP(1);
	}
	LEAVE();
	return NULL;
}
