/* glibc's CFI ends before the system call clone. Its result tells the parent, which has callers, from the child. */
// needs: api step glibc
// once
#include "tests/scenarios/harness/harness.h"

__asm__(".text\n"
	"like_clone: mov $435, %eax; syscall; after_clone: test %rax, %rax; ret");
extern char after_clone[];

static FRAME void try_result(long result)
{
	void *pcs[MAX_FRAMES];
	ucontext_t uc = {0};
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = MAX_FRAMES, .context = &uc};
	void **const record = __builtin_frame_address(0);

	/* As if our caller had called like_clone. */
	CONTEXT_PC(&uc) = (intptr_t)after_clone;
	CONTEXT_SP(&uc) = (intptr_t)&record[1];
	CONTEXT_FP(&uc) = (intptr_t)record[0];
	MCONTEXT(&uc).gregs[REG_RAX] = result;
	EXPECT(fuw_capture(&trace) == 0 && trace.stop == FUW_STOP_COMPLETE);
	EXPECT(result ? trace.count > 3 && pcs[1] == __builtin_return_address(0) : trace.count == 1);
}

FRAME void test(void)
{
	try_result(-ENOSYS);
	try_result(1234);
	try_result(0);
}
