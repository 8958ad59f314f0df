#include "self/crash/cause.h"

#include "core/arch/syscall.h"
#include "self/space/private.h"

#include <stdlib.h>

/* Nothing is mapped below this, so an address there is a null pointer plus an offset. */
enum { NULL_REACH = 4096 };

/* Pushes, the red zone and stack probes touch memory this far below the stack pointer. */
enum { BELOW_SP_REACH = 16384 };

/* Kernel codes that older C libraries have no name for. */
enum { CODE_PROTECTION_KEY = 4, CODE_TAG_LATE = 8, CODE_TAG = 9, CODE_SHADOW_STACK = 10, CODE_MEMORY_ERROR = 4 };

static const struct {
	uint8_t signo, code;
	const char *words;
} fixed_causes[] = {
	{SIGSEGV, SI_KERNEL, "invalid-or-misaligned-address-or-forbidden-instruction"},
	{SIGSEGV, CODE_PROTECTION_KEY, "access-denied-by-a-protection-key"},
	{SIGSEGV, CODE_TAG_LATE, "memory-tag-mismatch"},
	{SIGSEGV, CODE_TAG, "memory-tag-mismatch"},
	{SIGSEGV, CODE_SHADOW_STACK, "return-address-differs-from-the-shadow-stack"},
	{SIGBUS, SI_KERNEL, "invalid-stack-or-frame-pointer"},
	{SIGBUS, BUS_ADRALN, "misaligned-address"},
	{SIGBUS, BUS_ADRERR, "mapped-file-is-too-short-or-cannot-be-accessed"},
	{SIGBUS, BUS_OBJERR, "hardware-error"},
	{SIGBUS, CODE_MEMORY_ERROR, "hardware-memory-error"},
	{SIGILL, ILL_PRVOPC, "privileged-instruction"},
	{SIGILL, ILL_PRVREG, "privileged-register"},
	{SIGFPE, FPE_INTDIV, "integer-division-by-zero-or-overflow"},
	{SIGFPE, FPE_INTOVF, "integer-overflow"},
	{SIGFPE, FPE_FLTDIV, "floating-point-division-by-zero"},
	{SIGFPE, FPE_FLTOVF, "floating-point-overflow"},
	{SIGFPE, FPE_FLTUND, "floating-point-underflow"},
	{SIGFPE, FPE_FLTRES, "inexact-floating-point-result"},
	{SIGFPE, FPE_FLTINV, "invalid-floating-point-operation"},
	{SIGTRAP, TRAP_TRACE, "single-step-trap"},
};

/* By enum access; the last is for an instruction fetch. */
static const char *const null_causes[] = {"null-pointer-dereference", "read-through-a-null-pointer",
					  "write-through-a-null-pointer", "call-through-a-null-pointer"};
static const char *const unmapped_causes[] = {"access-to-unmapped-memory", "read-of-unmapped-memory",
					      "write-to-unmapped-memory", "jump-to-unmapped-memory"};
static const char *const protected_causes[] = {"access-to-protected-memory", "read-of-protected-memory",
					       "write-to-protected-memory", "jump-to-non-executable-memory"};

bool fuw_is_self_sent(const siginfo_t *info)
{
	return has_sender(info) && info->si_pid == RAW_SYSCALL(SYS_getpid, 0);
}

bool fuw_is_aborting(const struct delivery *delivery)
{
	void *pcs[6];
	struct cfi_function function;

	if (delivery->info->si_signo != SIGABRT || !fuw_is_self_sent(delivery->info))
		return false;

	const size_t count = fuw_backtrace_context(delivery->context, pcs, sizeof pcs / sizeof *pcs);

	for (size_t i = 0; i < count; i++)
		if (fuw_private_function_at((uintptr_t)pcs[i] - (i > 0), &function) &&
		    function.start == (uintptr_t)abort)
			return true;
	return false;
}

static const char *memory_cause(const siginfo_t *info, const struct fuw_trace *top, enum access access)
{
	const uintptr_t address = (uintptr_t)info->si_addr, *sps = top->sps;
	const bool is_fetch = address == (uintptr_t)top->pcs[0];
	const uintptr_t frame_end = top->count > 1 ? sps[1] : sps[0] + BELOW_SP_REACH;
	const size_t kind = is_fetch ? ACCESS_WRITE + 1 : access;

	if (address < NULL_REACH)
		return null_causes[kind];
	if (!is_fetch && address < frame_end && address + BELOW_SP_REACH >= sps[0])
		return "stack-overflow";
	return info->si_code == SEGV_MAPERR ? unmapped_causes[kind] : protected_causes[kind];
}

const char *fuw_outside_cause(const siginfo_t *info, const struct fuw_trace *top, enum access access)
{
	if (info->si_code <= 0)
		return has_sender(info) ? "sent-by-another-process" : "sent-by-a-timer-or-a-notification";
	if (info->si_signo == SIGSEGV && (info->si_code == SEGV_MAPERR || info->si_code == SEGV_ACCERR))
		return memory_cause(info, top, access);
	for (size_t i = 0; i < sizeof fixed_causes / sizeof *fixed_causes; i++)
		if (fixed_causes[i].signo == info->si_signo && fixed_causes[i].code == info->si_code)
			return fixed_causes[i].words;
	if (info->si_signo == SIGILL)
		return "illegal-instruction";
	return info->si_signo == SIGTRAP ? "breakpoint-or-trap-instruction" : "raised-by-the-kernel";
}

const char *fuw_crash_cause(const struct delivery *delivery)
{
	void *pcs[2] = {0};
	uintptr_t sps[2] = {0};
	struct fuw_trace top = {.size = sizeof top, .pcs = pcs, .sps = sps, .max = 2, .context = delivery->context};

	if (fuw_is_self_sent(delivery->info))
		return fuw_is_aborting(delivery) ? "the-program-called-abort" : "raised-by-the-program";
	fuw_capture(&top);
	return fuw_outside_cause(delivery->info, &top, faulting_access(delivery->context));
}
