/*
 * When a stack has overflowed, the kernel can run a handler of SIGSEGV only on an alternate stack, and otherwise kills
 * the process. So the signal always arrives on one. If the program's handler did not ask for that, the signal's frame
 * is then moved to where the kernel would have put it. Where there is no room for it, the crash is reported.
 */
#include "preload/crash/crash.h"

#include "core/arch/context.h"
#include "core/arch/host.h"
#include "core/arch/syscall.h"

typedef void signal_handler(int signo, siginfo_t *info, void *context);

enum { RED_ZONE = 128, FRAME_ALIGNMENT = 64, PAGE = 4096 };

/* In move_entry.S. It calls move_frame(), adds the result to its stack pointer, and goes on in moved_handler. */
signal_handler move_entry;
uintptr_t move_frame(uintptr_t frame, const siginfo_t *info, ucontext_t *context);
signal_handler *_Atomic moved_handler;

/* Asks the kernel, which also lets the main thread's stack grow. It overwrites a word in each page. */
static bool is_writable(uintptr_t start, uintptr_t end)
{
	for (uintptr_t at = start; at < end; at = (at | (PAGE - 1)) + 1)
		if (RAW_SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, at, sizeof(uint64_t)) != 0)
			return false;
	return true;
}

/* Mends the pointer by which the frame leads to its own vector registers. */
static void mend_copy(ucontext_t *context, uintptr_t distance)
{
#if defined(__x86_64__)
	if (context->uc_mcontext.fpregs)
		context->uc_mcontext.fpregs = (void *)((uintptr_t)context->uc_mcontext.fpregs + distance);
#else
	enum { EXTRA_TAG = 0x45585401 };
	struct context_record {
		uint32_t tag, size;
		uint64_t address;
	};

	for (struct context_record *record = (struct context_record *)context->uc_mcontext.__reserved; record->size;
	     record = (struct context_record *)((char *)record + record->size))
		if (record->tag == EXTRA_TAG)
			record->address += distance;
#endif
}

/* Gives how far the frame has moved; or 1 when the program's handler is not to run. */
uintptr_t move_frame(uintptr_t frame, const siginfo_t *info, ucontext_t *context)
{
	const struct machine *const machine = host_machine();
	const struct delivery delivery = delivery_at(frame + (machine->elf_machine == EM_X86_64 ? sizeof(void *) : 0));

	/* Another handler has called this one. */
	if (delivery.context != context)
		return 0;

	const uintptr_t sp = ((const uint64_t *)context)[context_layout_for(machine)->registers[machine->sp]];
	const uintptr_t start = (uintptr_t)context->uc_stack.ss_sp, size = context->uc_stack.ss_size;
	const uintptr_t distance = (sp - RED_ZONE - (start + size)) & ~(uintptr_t)(FRAME_ALIGNMENT - 1);

	if (frame - start >= size || sp - start - 1 < size)
		return 0;
	if (sp < PAGE + size || !is_writable(frame + distance, start + size + distance)) {
		/* The fault recurs, and finds the crash handler. */
		if (info->si_code > 0)
			fuw_private_crash_sigaction(SIGSEGV, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
		return info->si_code > 0;
	}
	/* Word by word, since a sanitizer's memcpy() would object to the place. */
	for (uintptr_t at = frame; at + sizeof(uint64_t) <= start + size; at += sizeof(uint64_t))
		*(volatile uint64_t *)(at + distance) = *(const uint64_t *)at;
	mend_copy((ucontext_t *)((uintptr_t)context + distance), distance);
	return distance;
}

static int next_sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
#ifdef __GLIBC__
	extern sigaction_call __sigaction;

	if (!is_watching)
		return __sigaction(signo, action, old);
#endif
	return originals()->sigaction(signo, action, old);
}

int sigaction_with_move(int signo, const struct sigaction *action, struct sigaction *old, bool is_programs)
{
	struct sigaction moving;

	if (is_programs && signo == SIGSEGV && !(action->sa_flags & SA_ONSTACK)) {
		/* It is always the same function of the library's, which calls the program's. */
		moved_handler = action->sa_sigaction;
		moving = *action;
		moving.sa_sigaction = move_entry;
		moving.sa_flags |= SA_ONSTACK;
		action = &moving;
	}

	const int result = next_sigaction(signo, action, old);

	if (result == 0 && old && old->sa_sigaction == move_entry) {
		old->sa_sigaction = moved_handler;
		old->sa_flags &= ~SA_ONSTACK;
	}
	return result;
}
