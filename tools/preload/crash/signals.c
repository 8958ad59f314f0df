/* Keeps the crash handlers behind the program's own, and out of its sight. */
#include "preload/crash/crash.h"

#include "core/arch/syscall.h"
#include "preload/common/live.h"
#include "self/crash/cause.h"

#include <errno.h>

static bool is_watched(int signo)
{
	return is_watching && fatal_signal_index(signo) >= 0;
}

FUW_API int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
	return is_watched(signo) ? fuw_private_crash_sigaction(signo, action, old)
				 : originals()->sigaction(signo, action, old);
}

static sighandler_t set_handler(int signo, sighandler_t handler, int flags)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;

	if (handler == SIG_ERR) {
		errno = EINVAL;
		return SIG_ERR;
	}
	if (!(flags & SA_NODEFER))
		sigaddset(&action.sa_mask, signo);
	return fuw_private_crash_sigaction(signo, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

FUW_API sighandler_t signal(int signo, sighandler_t handler)
{
	return is_watched(signo) ? set_handler(signo, handler, SA_RESTART) : originals()->signal(signo, handler);
}

#ifdef __GLIBC__
/* What signal() stands for in a program compiled as strict ISO C. */
FUW_API sighandler_t __sysv_signal(int signo, sighandler_t handler)
{
	return is_watched(signo) ? set_handler(signo, handler, (int)SA_RESETHAND | SA_NODEFER)
				 : originals()->sysv_signal(signo, handler);
}
#endif

#define BIT(signo) (UINT64_C(1) << ((signo)-1))

/*
 * Servers block every signal in their workers. That does not hold a fault back: the kernel then kills the process
 * without running any handler. So a set with all of these in it loses the faults, and only seems to have them.
 * A jump or a handler's return changes the mask behind our back. The marker, which Linux never sends, shows that.
 */
#define FAULTS (BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGILL) | BIT(SIGFPE) | BIT(SIGTRAP))
#define MARKER BIT(SIGSTKFLT)

STATIC_TLS uint64_t seemingly_blocked;

/* The kernel's mask is a set's first word. */
static uint64_t bits_of(const sigset_t *set)
{
	uint64_t bits;

	__builtin_memcpy(&bits, set, sizeof bits);
	return bits;
}

static void set_bits(sigset_t *set, uint64_t bits)
{
	__builtin_memcpy(set, &bits, sizeof bits);
}

static uint64_t seeming_with(uint64_t real)
{
	return real & MARKER ? seemingly_blocked : 0;
}

static int change_mask(mask_call *next, int how, const sigset_t *set, sigset_t *old)
{
	const uint64_t named = set ? bits_of(set) : 0;
	const bool is_full = (named & (FAULTS | MARKER)) == (FAULTS | MARKER);
	const uint64_t hidden = is_watching && is_full && how != SIG_UNBLOCK ? FAULTS : 0;
	sigset_t allowed, own_old;
	sigset_t *const before = old ? old : &own_old;

	if (!hidden && !seemingly_blocked)
		return next(how, set, old);
	if (set) {
		allowed = *set;
		set_bits(&allowed, named & ~hidden);
	}

	const uint64_t earlier = seemingly_blocked, kept = set && how == SIG_SETMASK ? 0 : ~named;

	/* A signal that was held back arrives during the call. */
	seemingly_blocked = (earlier & kept) | hidden;

	const int result = next(how, set ? &allowed : NULL, before);

	if (result != 0) {
		seemingly_blocked = earlier;
		return result;
	}

	const uint64_t seemed = bits_of(before) & MARKER ? earlier : 0;

	set_bits(before, bits_of(before) | seemed);
	seemingly_blocked = (seemed & kept) | hidden;
	return 0;
}

FUW_API int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	return change_mask(originals()->sigprocmask, how, set, old);
}

FUW_API int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	return change_mask(originals()->pthread_sigmask, how, set, old);
}

bool hold_back_signal(int signo, const siginfo_t *info, ucontext_t *context)
{
	if (!(seemingly_blocked & BIT(signo)) || !fuw_readable(info, sizeof *info) || info->si_signo != signo ||
	    info->si_code > 0 || !context || !seeming_with(bits_of(&context->uc_sigmask)))
		return false;
	/* It is blocked for real, so a wait such as sigsuspend() has let it in. */
	if (bits_of(&context->uc_sigmask) & BIT(signo))
		return false;

	const int64_t process = RAW_SYSCALL(SYS_getpid, 0);
	const uint64_t bit = BIT(signo);

	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, &bit, NULL, sizeof bit);
	set_bits(&context->uc_sigmask, bits_of(&context->uc_sigmask) | bit);
	if (info->si_code == SI_TKILL)
		RAW_SYSCALL(SYS_rt_tgsigqueueinfo, process, RAW_SYSCALL(SYS_gettid, 0), signo, info);
	else if (RAW_SYSCALL(SYS_rt_sigqueueinfo, process, signo, info) != 0)
		RAW_SYSCALL(SYS_kill, process, signo);
	return true;
}

/* Gives the signals that it blocked. */
uint64_t live_before_exec(void)
{
	uint64_t real = 0;

	if (!seemingly_blocked)
		return 0;
	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &real, sizeof real);

	const uint64_t lacking = seeming_with(real) & ~real;

	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, &lacking, NULL, sizeof lacking);
	return lacking;
}

void live_after_exec(uint64_t saved)
{
	if (saved)
		RAW_SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &saved, NULL, sizeof saved);
}
