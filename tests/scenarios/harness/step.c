#include "tests/scenarios/harness/step.h"

#include <stdio.h>

enum { TRAP_FLAG = 0x100, MAX_CALLS = 128 };

void step_call(void (*body)(void));
extern char step_call_done[];

static struct {
	struct stepping how;
	struct {
		void **slot, *value;
	} calls[MAX_CALLS];
	size_t depth, steps;
	struct chain outer;
	const uint8_t *previous;
	bool was_rewritten;
} state;

static bool is_call(const uint8_t *code)
{
	while (*code == 0x66 || *code == 0x67 || *code == 0x3e || *code == 0xf2 || (*code & 0xf0) == 0x40)
		code++;
	return code[0] == 0xe8 || (code[0] == 0xff && (code[1] >> 3 & 7) == 2);
}

static void follow_calls(const uint8_t *pc, void **sp)
{
	const uint8_t *ran = state.previous;

	/* No trap comes between a system call and the next instruction. */
	if (ran && ran[0] == 0x0f && ran[1] == 0x05 && pc != ran + 2)
		ran += 2;
	if (ran && is_call(ran)) {
		NEED(state.depth < MAX_CALLS);
		state.calls[state.depth].slot = sp;
		state.calls[state.depth++].value = *sp;
	}
	while (state.depth && state.calls[state.depth - 1].slot < sp)
		state.depth--;
	state.previous = pc;
}

/* Gives whether a live return address has been overwritten, or was until the jump that is about to use it. */
static bool push_calls(void)
{
	bool rewritten = false, jump_pending = state.was_rewritten;

	PUSH(shim_caller);
	for (size_t i = 0; i < state.depth; i++) {
		PUSH(state.calls[i].value);
		rewritten |= *state.calls[i].slot != state.calls[i].value;
	}
	state.was_rewritten = rewritten;
	return rewritten || jump_pending;
}

/* With a return address overwritten there is no one true stack, and only the interrupted pc is required. */
static void judge(const struct trace *trace, const void *pc, bool rewritten)
{
	size_t at = trace->before ? 2 : 0;
	char where[256];
	Dl_info module = {.dli_fname = "?"};

	if (trace->count > at && trace->pcs[at] == pc &&
	    (rewritten || !fault_in(trace) || (state.how.also_right && state.how.also_right(trace))))
		return;
	dladdr(pc, &module);
	snprintf(where, sizeof where, "step %zu, at %s+%#tx", state.steps, module.dli_fname,
		 (const char *)pc - (char *)module.dli_fbase);
	expect_trace(trace, where);
}

static FRAME void on_step(int signo, siginfo_t *info, void *uc)
{
	const char *pc = (char *)CONTEXT_PC(uc);
	struct trace trace;

	(void)signo, (void)info;
	if (pc == (const char *)state.previous) /* one more round of a rep instruction */
		return;
	follow_calls((const uint8_t *)pc, (void **)CONTEXT_SP(uc));
	state.steps++;
	if (pc == step_call_done || state.how.at_full_speed)
		MCONTEXT(uc).gregs[REG_EFL] &= ~TRAP_FLAG;
	if (!LIBC_HAS_RULES && is_in_libc(pc) && !getenv("FASTUNWIND_PATH"))
		return;
	if (!state.depth || (state.how.observe && !state.how.observe(pc)))
		return;

	size_t outer = chain.count;
	bool rewritten = push_calls();

	PUSH(pc);
	ENTER();
	TAKE(trace);
	judge(&trace, pc, rewritten);
	LEAVE();
	TAKE_CONTEXT(trace, uc);
	judge(&trace, pc, rewritten);
	chain.count = outer;
}

bool keeps_outer_frames(const struct trace *trace)
{
	size_t last = trace->count, outer = 0;

	while (last && trace->pcs[last - 1] != state.outer.pc[0])
		last--;
	while (outer < state.outer.count && outer < last && trace->pcs[last - 1 - outer] == state.outer.pc[outer])
		outer++;
	return outer == state.outer.count && trace->count <= chain.count + 4;
}

FRAME size_t step_through(void (*body)(void), struct stepping how)
{
	ENTER();
	state.how = how;
	state.outer = chain;
	state.depth = state.steps = 0;
	state.previous = NULL;
	on_signal(SIGTRAP, on_step, 0);
	step_call(body);
	LEAVE();
	NEED(state.steps > 0);
	return state.steps;
}
