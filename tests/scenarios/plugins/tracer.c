/* Holds the only calls under test, for cases in which the unwinder arrives by dlopen(). */
#include "tests/scenarios/harness/harness.h"

/* Gives its own return address. */
void *plugin_take(struct trace *trace)
{
	trace->before = HERE();
	trace->count = TRACE(trace->pcs, MAX_FRAMES);
	trace->after = HERE();
	return __builtin_return_address(0);
}
