/* A filter that allows only the system calls that the manual lists never fires. A warm capture makes none at all. */
// needs: native plain
// aarch64: -fno-omit-frame-pointer
#include "tests/scenarios/harness/filter.h"

enum { SIZE = 64 * KIB };

static const long listed[] = {SYS_mmap,	 SYS_munmap, SYS_rt_sigprocmask, SYS_process_vm_readv,
			      SYS_futex, SYS_getpid, SYS_gettid,	 SYS_tgkill};

static FRAME void fiber_main(void)
{
	ENTER();
	check_below(3, "fiber");
	LEAVE();
}

static FRAME void *under_filter(void *arg)
{
	char *stack = guarded(SIZE);
	shim *generated = emit(&framed_snippet, guarded(PAGE));

	ENTER();
	allow_only_calls(listed, COUNT(listed));
	check_below(100, "first capture");
	TRAP();
	on_stack(fiber_main, stack + SIZE);
	generated(checking_callee, NULL);
	shim_stops = STOP(UNREADABLE) | STOP(BAD_STACK);
	with_frame_pointer(checking_callee, stack + SIZE);
	LEAVE();
	return arg;
}

static FRAME void *warm_under_filter(void *arg)
{
	ENTER();
	/* Each page of the stack is probed once, when a capture first goes that deep. */
	check_below(100, "first capture");
	TRAP();
	allow_only_calls(NULL, 0);
	check_below(50, "warm capture");
	TRAP();
	LEAVE();
	return arg;
}

FRAME void test(void)
{
	ENTER();
	on_signal(SIGTRAP, checking_handler, 0);
	in_child(under_filter, NULL);
	for (int i = 0; i < 3; i++) {
		start_confined(under_filter, NULL);
		wait_for_confined();
	}
	/* Where a walk ends for want of rules, it looks at the code there, and must probe that. */
	if (LIBC_HAS_RULES) {
		in_child(warm_under_filter, NULL);
		start_confined(warm_under_filter, NULL);
		wait_for_confined();
	}
	LEAVE();
}
