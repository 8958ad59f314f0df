#include "sources/proc/stop.h"

#include "core/arch/host.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

/* The read ends at the first page that cannot be read. */
void copy_stack(pid_t tid, struct fuw_snapshot *snapshot, uint8_t room[STACK_COPY_SIZE])
{
	const uint64_t sp = snapshot->registers[host_machine()->sp];
	const ssize_t got = process_vm_readv(tid, &(struct iovec){room, STACK_COPY_SIZE}, 1,
					     &(struct iovec){(void *)sp, STACK_COPY_SIZE}, 1, 0);

	snapshot->stack = room;
	snapshot->stack_address = sp;
	snapshot->stack_size = got < 0 ? 0 : (size_t)got;
}

#if defined(__x86_64__)
/*
 * Gives whether the thread was in a system call. If it had just begun to wait, a call such as epoll_wait() has failed
 * because of our stop. That call is then marked as the kernel marks those that it repeats unless a handler runs.
 */
static bool mend_system_call(pid_t tid)
{
	enum { RESTART_UNLESS_HANDLED = 514 };
	struct user_regs_struct registers;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) != 0 || (int64_t)registers.orig_rax < 0)
		return false;
	/* These two have done their work, or begun it. */
	if ((int64_t)registers.rax == -EINTR && registers.orig_rax != SYS_close && registers.orig_rax != SYS_connect) {
		registers.rax = (uint64_t)-RESTART_UNLESS_HANDLED;
		ptrace(PTRACE_SETREGS, tid, NULL, &registers);
	}
	return true;
}
#else
/* AArch64 forgets the call before the stop. */
static bool mend_system_call(pid_t tid)
{
	(void)tid;
	return false;
}
#endif

enum pause_result sample_by_stop(struct tracer *tracer, pid_t tid, struct event_stack *stack,
				 uint8_t room[STACK_COPY_SIZE])
{
	*stack = (struct event_stack){.form = STACK_COPY};

	const enum pause_result result = tracer_pause(tracer, tid, &stack->copy);

	if (result != PAUSE_HELD)
		return result;
	stack->in_kernel = mend_system_call(tid);
	copy_stack(tid, &stack->copy, room);
	tracer_resume(tracer);
	return result;
}
