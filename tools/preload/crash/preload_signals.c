/* Keeps the crash handlers behind the program's own, and out of its sight. */
#include "preload/crash/preload.h"

#include "self/crash/cause.h"

#include <errno.h>

static bool is_watched(int signo)
{
	return is_watching && fatal_signal_index(signo) >= 0;
}

REPLACEMENT int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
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

REPLACEMENT sighandler_t signal(int signo, sighandler_t handler)
{
	return is_watched(signo) ? set_handler(signo, handler, SA_RESTART) : originals()->signal(signo, handler);
}

#ifdef __GLIBC__
/* What signal() stands for in a program compiled as strict ISO C. */
REPLACEMENT sighandler_t __sysv_signal(int signo, sighandler_t handler)
{
	return is_watched(signo) ? set_handler(signo, handler, (int)SA_RESETHAND | SA_NODEFER)
				 : originals()->sysv_signal(signo, handler);
}
#endif

/*
 * Servers block every signal in their workers. That does not hold a fault back: the kernel then kills the process
 * without running any handler. So a set with all the signals of faults in it loses them.
 */
static const sigset_t *without_faults(int how, const sigset_t *set, sigset_t *copy)
{
	if (!is_watching || !set || how == SIG_UNBLOCK)
		return set;
	*copy = *set;
	for (size_t i = 0; i < FATAL_SIGNAL_COUNT; i++) {
		const int signo = fatal_signals[i].number;

		if (signo == SIGABRT)
			continue;
		if (!sigismember(set, signo))
			return set;
		sigdelset(copy, signo);
	}
	return copy;
}

REPLACEMENT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	sigset_t copy;

	return originals()->sigprocmask(how, without_faults(how, set, &copy), old);
}

REPLACEMENT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	sigset_t copy;

	return originals()->pthread_sigmask(how, without_faults(how, set, &copy), old);
}
