#include "preload/heap/search/stopped.h"

#include "core/arch/host.h"
#include "core/arch/syscall.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

static bool read_set(pid_t tid, int set, void *buffer, size_t size)
{
	struct iovec into = {buffer, size};

	return RAW_SYSCALL(SYS_ptrace, PTRACE_GETREGSET, tid, set, &into) == 0;
}

/* The values are in DWARF's order. */
static void take_registers(struct stopped_thread *thread, uint64_t pc, const void *values)
{
	thread->is_interrupted = true;
	thread->registers.pc = pc;
	thread->registers.known = (uint32_t)((UINT64_C(1) << HOST_REGISTER_COUNT) - 1);
	thread->registers.vector_granules = host_vector_granules();
	memcpy(thread->registers.value, values, HOST_REGISTER_COUNT * sizeof(uint64_t));
}

#ifdef __x86_64__
/* Any stop ends epoll_wait() and a few others with EINTR. This has the kernel restart them, as it does sleeps. */
static void restart_wait(pid_t tid, const struct user_regs_struct *user)
{
	enum { RESTART_UNLESS_HANDLED = 514 };
	const int64_t call = (int64_t)user->orig_rax;

	if (call >= 0 && call != SYS_close && (int64_t)user->rax == -EINTR)
		RAW_SYSCALL(SYS_ptrace, PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), -RESTART_UNLESS_HANDLED);
}

bool stopped_thread_read(struct stopped_thread *thread)
{
	struct user_regs_struct user = {0};

	if (!read_set(thread->tid, NT_PRSTATUS, &user, sizeof user))
		return false;
	take_registers(thread, user.rip,
		       (const uint64_t[]){user.rax, user.rdx, user.rcx, user.rbx, user.rsi, user.rdi, user.rbp,
					  user.rsp, user.r8, user.r9, user.r10, user.r11, user.r12, user.r13, user.r14,
					  user.r15});
	thread->thread_pointer = user.fs_base;
	thread->vector_bytes = VECTOR_BYTES;
	if (!read_set(thread->tid, NT_X86_XSTATE, thread->vectors, VECTOR_BYTES))
		read_set(thread->tid, NT_PRFPREG, thread->vectors, VECTOR_BYTES);
	restart_wait(thread->tid, &user);
	return true;
}

void stopped_thread_from_context(struct stopped_thread *thread, ucontext_t *context)
{
	const greg_t *const saved = context->uc_mcontext.gregs;

	take_registers(thread, (uint64_t)saved[REG_RIP],
		       (const greg_t[]){saved[REG_RAX], saved[REG_RDX], saved[REG_RCX], saved[REG_RBX], saved[REG_RSI],
					saved[REG_RDI], saved[REG_RBP], saved[REG_RSP], saved[REG_R8], saved[REG_R9],
					saved[REG_R10], saved[REG_R11], saved[REG_R12], saved[REG_R13], saved[REG_R14],
					saved[REG_R15]});
	if (!context->uc_mcontext.fpregs)
		return;

	const char *const legacy_end = (const char *)(context->uc_mcontext.fpregs + 1);
	const struct _fpx_sw_bytes *const extension = (const struct _fpx_sw_bytes *)legacy_end - 1;

	thread->vectors = context->uc_mcontext.fpregs;
	thread->vector_bytes = extension->magic1 != FP_XSTATE_MAGIC1   ? sizeof *context->uc_mcontext.fpregs
			       : extension->xstate_size < VECTOR_BYTES ? extension->xstate_size
								       : VECTOR_BYTES;
}
#else
/* In both structs, sp follows the other registers. */
bool stopped_thread_read(struct stopped_thread *thread)
{
	struct user_regs_struct user = {0};

	if (!read_set(thread->tid, NT_PRSTATUS, &user, sizeof user))
		return false;
	take_registers(thread, user.pc, &user);
	thread->vector_bytes = VECTOR_BYTES;
	read_set(thread->tid, NT_PRFPREG, thread->vectors, sizeof(struct user_fpsimd_struct));
	read_set(thread->tid, NT_ARM_SVE, (char *)thread->vectors + sizeof(struct user_fpsimd_struct),
		 VECTOR_BYTES - sizeof(struct user_fpsimd_struct));
	return read_set(thread->tid, NT_ARM_TLS, &thread->thread_pointer, sizeof thread->thread_pointer);
}

/* The vector registers are the first of the records that follow. */
void stopped_thread_from_context(struct stopped_thread *thread, ucontext_t *context)
{
	take_registers(thread, context->uc_mcontext.pc,
		       (const char *)&context->uc_mcontext + offsetof(mcontext_t, regs));
	thread->vectors = context->uc_mcontext.__reserved;
	thread->vector_bytes = VECTOR_BYTES;
}
#endif
