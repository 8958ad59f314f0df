/* Seeded contexts of rubbish and near misses, over a stack of the same. Each walk ends, within its limit, and says why.
 */
// needs: api
#include "tests/scenarios/harness/harness.h"

enum { CONTEXTS = 20000, WORDS = 8 * KIB, MAX = 64 };

static uint64_t seed = 1;
static uintptr_t *stack;
static void *trampoline;

static uint64_t draw(void)
{
	seed = seed * 6364136223846793005U + 1442695040888963407U;
	return seed >> 24;
}

static uintptr_t draw_value(void)
{
	switch (draw() % 10) {
	case 0:
		return draw() << 24 ^ draw();
	case 1:
		return draw() % 32 - 16;
	case 2:
		return (uintptr_t)trampoline;
	case 3:
		return (uintptr_t)with_frame_pointer_return;
	case 4:
		return (uintptr_t)ends_in_call + draw() % 512;
	case 5:
		return (uintptr_t)chain.pc[0] + draw() % (256 * KIB);
	case 6:
		return (uintptr_t)(stack + WORDS) - 64 + draw() % 128;
	default:
		return (uintptr_t)(stack + draw() % WORDS);
	}
}

static void note_trampoline(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info, (void)uc;
	trampoline = __builtin_return_address(0);
}

static void walk_from(const ucontext_t *uc)
{
	void *pcs[MAX + 1], *again[MAX];
	uintptr_t sps[MAX];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = again, .sps = sps, .max = MAX, .context = uc};
	size_t count;

	pcs[MAX] = NULL;
	WATCHED(count = fuw_backtrace_context(uc, pcs, MAX));
	EXPECT(count >= 1 && count <= MAX && !pcs[MAX] && pcs[0] == (void *)CONTEXT_PC(uc));
	WATCHED(EXPECT(fuw_capture(&trace) == 0));
	EXPECT(trace.count == count && !memcmp(pcs, again, count * sizeof *pcs));
	EXPECT(trace.stop <= FUW_STOP_BAD_RULE && (trace.stop != FUW_STOP_FULL || count == MAX));
}

/* Whatever the pc, nothing can follow it when the stack and frame pointers lead nowhere. */
static void walk_without_a_stack(const void *pc, const void *sp)
{
	void *pcs[MAX];
	ucontext_t uc = {0};
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = MAX, .context = &uc};

	CONTEXT_PC(&uc) = (intptr_t)pc;
	CONTEXT_SP(&uc) = CONTEXT_FP(&uc) = (intptr_t)sp;
	EXPECT(fuw_capture(&trace) == 0 && trace.count == 1 && pcs[0] == pc);
	EXPECT(trace.stop != FUW_STOP_COMPLETE && trace.stop != FUW_STOP_FULL);
}

void test(void)
{
	struct sigaction before, after;
	ucontext_t uc = {0};

	NEED(sigaction(SIGSEGV, NULL, &before) == 0);
	stack = (uintptr_t *)guarded(WORDS * sizeof *stack);
	on_signal(SIGUSR1, note_trampoline, 0);
	raise(SIGUSR1);

	const void *const pcs[] = {NULL, UNMAPPED, call_pointer_return, with_frame_pointer_return, trampoline};
	const void *const sps[] = {NULL, UNMAPPED, NON_CANONICAL, (void *)-8, stack + WORDS};

	for (size_t i = 0; i < COUNT(pcs) * COUNT(sps); i++)
		walk_without_a_stack(pcs[i / COUNT(sps)], sps[i % COUNT(sps)]);
	for (size_t i = 0; i < WORDS; i++)
		stack[i] = draw_value();
	for (int i = 0; i < CONTEXTS; i++) {
		uintptr_t *registers = (uintptr_t *)&uc.uc_mcontext;

		for (int j = 0; j < 8; j++) {
			stack[draw() % WORDS] = draw_value();
			registers[draw() % CONTEXT_WORDS] = draw_value();
		}
		CONTEXT_PC(&uc) = (intptr_t)draw_value();
		walk_from(&uc);
	}
	NEED(sigaction(SIGSEGV, NULL, &after) == 0);
	EXPECT(after.sa_sigaction == before.sa_sigaction);
}
