/* The parts of the harness that call the unwinder. A program that is to load it later links none of this. */
#include "tests/scenarios/harness/harness.h"

__thread const char *shim_where;
__thread uint32_t shim_stops;

#if HAS_API
enum { USUAL_STOPS = STOP(COMPLETE) | (LIBC_HAS_RULES ? 0 : STOP(NO_RULE)) };

int register_with_rules(const struct snippet *snippet, const void *at, const char *name)
{
	uint8_t *rules = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct fuw_code code = {sizeof code, at, snippet->size, rules, snippet->eh_frame_size, name};

	NEED(rules != MAP_FAILED);
	memcpy(rules, snippet->eh_frame, snippet->eh_frame_size);
	memcpy(rules + snippet->address_offset, &at, sizeof at);

	int result = fuw_code_register(&code);

	NEED(munmap(rules, PAGE) == 0);
	return result;
}

static FRAME void check_full_form(const void *uc, bool with_sps, const char *where)
{
	struct trace trace;
	uintptr_t sps[MAX_FRAMES];
	struct fuw_trace full = {
		.size = sizeof full, .pcs = trace.pcs, .sps = with_sps ? sps : NULL, .max = MAX_FRAMES, .context = uc};

	TAKE_BY(trace, fuw_capture(&full) ? 0 : full.count);
	if (uc)
		trace.before = NULL;
	else
		ENTER();
	expect_trace(&trace, where);
	POP(!uc);
	if (!((chain.stops ? chain.stops : USUAL_STOPS) & 1U << full.stop))
		fail("wrong: stopped with \"%s\" after %zu frames (%s)", fuw_stop_name(full.stop), full.count, where);
}
#else
static void check_full_form(const void *uc, bool with_sps, const char *where)
{
	(void)uc, (void)with_sps, (void)where;
}

FRAME size_t trace_past_signal(const void *uc, void **pcs, size_t max)
{
	void *all[max + 8];
	size_t total = TRACE(all, max + 8), i = 1, count = 0;

	while (i < total && all[i] != (void *)CONTEXT_PC(uc))
		i++;
	while (i < total && count < max)
		pcs[count++] = all[i++];
	return count;
}
#endif

FRAME void check_here(const char *where)
{
	struct trace trace;

	ENTER();
	for (volatile int round = 0; round < ROUNDS; round++) {
		TAKE(trace);
		expect_trace(&trace, where);
	}
	check_full_form(NULL, false, where);
	check_full_form(NULL, true, where);
	LEAVE();
}

FRAME void check_context(const void *uc, const char *where)
{
	struct trace trace;

	for (int round = 0; round < ROUNDS; round++) {
		TAKE_CONTEXT(trace, uc);
		expect_trace(&trace, where);
	}
	check_full_form(uc, false, where);
	check_full_form(uc, true, where);
}

FRAME void check_below(int depth, const char *where)
{
	ENTER();
	if (depth)
		check_below(depth - 1, where);
	else
		check_here(where);
	LEAVE();
}

FRAME void *checking_thread(void *where)
{
	ENTER();
	check_below(3, where);
	LEAVE();
	return NULL;
}

FRAME void checking_handler(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info;
	CHECK_SIGNAL(uc, "a handler");
	RESUME_AFTER_TRAP(uc);
}

FRAME void checking_callee(void *shim_return)
{
	PUSH(shim_return);
	chain.optional = shim_stops ? chain.count : 0;
	chain.stops = shim_stops;
	ENTER();
	check_here(shim_where ? shim_where : "below a shim");
	chain.optional = 0;
	chain.stops = 0;
	POP(2);
}
