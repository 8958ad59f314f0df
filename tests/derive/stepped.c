/* Single-steps a library that has no CFI, and holds every trace against the calls that really ran. */
#include "tests/scenarios/harness/step.h"

void run_shapes(void), run_refused(void), run_compiled(void), frame_pointer_hidden(void);

static size_t stops;

static bool is_checked(const char *pc)
{
	return pc != (const char *)frame_pointer_hidden;
}

/* Whether the trace is the innermost part of the true one. */
static bool stops_early(const struct trace *trace)
{
	const size_t own = trace->before != NULL;

	for (size_t i = own; i < trace->count; i++)
		if (i - own >= chain.count || trace->pcs[i] != chain.pc[chain.count - 1 - (i - own)])
			return false;
	stops++;
	return true;
}

FRAME void test(void)
{
	ENTER();
	EXPECT(step_through(run_shapes, (struct stepping){.observe = is_checked}) > 300);
	EXPECT(step_through(run_compiled, (struct stepping){0}) > 300);
	step_through(run_refused, (struct stepping){.also_right = stops_early});
	EXPECT(stops > 40);
	LEAVE();
}
