/* The vDSO of some kernels has no CFI. Its functions leave sp and the link register alone, which their code shows. */
// needs: api aarch64 glibc
// once
#include "tests/scenarios/harness/harness.h"

__asm__(".text\n"
	"leaf: adrp x1, shim_caller; str x30, [x1, :lo12:shim_caller]\n"
	"hint 25; mov x2, 3; brk 0;\n"
	"1: subs x2, x2, 1; b.eq 2f; yield; b 1b\n"
	"2: hint 29; ret\n"
	"with_frame: stp x29, x30, [sp, -16]!; mov x29, 0; adr x30, leaf; brk 0; ldp x29, x30, [sp], 16; ret");
/* A local label has no entry of its own in the GOT. */
#pragma GCC visibility push(hidden)
extern void leaf(void), with_frame(void);
#pragma GCC visibility pop

static FRAME void in_leaf(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info;
	RESUME_AFTER_TRAP(uc);
	PUSH(shim_caller);
	CHECK_SIGNAL(uc, "a leaf without rules");
	POP(1);
}

static FRAME void in_frame(int signo, siginfo_t *info, void *uc)
{
	void *pcs[MAX_FRAMES];

	(void)signo, (void)info;
	RESUME_AFTER_TRAP(uc);
	EXPECT(fuw_backtrace_context(uc, pcs, MAX_FRAMES) == 1);
}

FRAME void test(void)
{
	void (*volatile call)(void) = leaf;

	ENTER();
	on_signal(SIGTRAP, in_leaf, 0);
	call();
	on_signal(SIGTRAP, in_frame, 0);
	call = with_frame;
	call();
	LEAVE();
}
