#include "preload/heap/search/terminate.h"

#include "core/arch/syscall.h"
#include "preload/heap/search/at_exit.h"
#include "preload/heap/trace/allocator.h"
#include "preload/heap/trace/tracer.h"

#include <pthread.h>
#include <signal.h>

typedef int action_setter(int signo, const struct sigaction *action, struct sigaction *old);
typedef sighandler_t handler_setter(int signo, sighandler_t handler);

static void *_Atomic next_sigaction, *_Atomic next_signal, *_Atomic next_sysv_signal, *_Atomic next_sigset;
static bool is_watching;

/* The default action as the program last set it, with its flags and mask. */
static struct sigaction shown_default;

static int set_action(int signo, const struct sigaction *action, struct sigaction *old)
{
	return ((action_setter *)next_definition(&next_sigaction, "sigaction"))(signo, action, old);
}

static void send_to_self(void)
{
	RAW_SYSCALL(SYS_tgkill, RAW_SYSCALL(SYS_getpid), RAW_SYSCALL(SYS_gettid), SIGTERM);
}

void terminate_again(void)
{
	this_thread.must_terminate = false;
	send_to_self();
}

static void on_termination(int signo, siginfo_t *info, void *context)
{
	const uint64_t only_this = UINT64_C(1) << (SIGTERM - 1);

	(void)signo, (void)info;
	if (is_own_process() && this_thread.is_moving) {
		this_thread.must_terminate = true;
		return;
	}
	if (is_own_process())
		tracer.process->is_terminating = true;
	search_from_signal(context);
	set_action(SIGTERM, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	send_to_self();
	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &only_this, NULL, sizeof only_this);
	/* Only the first process of a PID namespace lives on. */
	if (is_own_process())
		tracer.process->is_terminating = false;
}

/* The kernel drops a signal for the first process of a PID namespace unless that has a handler. */
static void take_place_of_default(void)
{
	struct sigaction action = {.sa_sigaction = on_termination, .sa_flags = SA_SIGINFO | SA_RESTART}, present;

	sigfillset(&action.sa_mask);
	if (RAW_SYSCALL(SYS_getpid) == 1 || set_action(SIGTERM, NULL, &present) != 0 || present.sa_handler != SIG_DFL)
		return;
	if (is_own_process())
		shown_default = present;
	set_action(SIGTERM, &action, NULL);
}

static void after_fork(void)
{
	struct sigaction present;

	if (RAW_SYSCALL(SYS_getpid) == 1 && set_action(SIGTERM, NULL, &present) == 0 &&
	    present.sa_sigaction == on_termination)
		set_action(SIGTERM, &shown_default, NULL);
}

void search_at_termination(void)
{
	next_definition(&next_sigaction, "sigaction");
	next_definition(&next_signal, "signal");
	next_definition(&next_sysv_signal, "__sysv_signal");
	next_definition(&next_sigset, "sigset");
	if (tracer.sample_bytes)
		return;
	pthread_atfork(NULL, NULL, after_fork);
	take_place_of_default();
	is_watching = true;
}

REPLACEMENT int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
	const int result = set_action(signo, action, old);

	if (signo != SIGTERM || !is_watching || result != 0)
		return result;
	if (old && old->sa_sigaction == on_termination)
		*old = shown_default;
	if (action)
		take_place_of_default();
	return result;
}

static sighandler_t set_handler(void *next, int signo, sighandler_t handler)
{
	const sighandler_t old = ((handler_setter *)next)(signo, handler);

	if (signo != SIGTERM || !is_watching)
		return old;
	if (handler == SIG_DFL)
		take_place_of_default();
	return (uintptr_t)old == (uintptr_t)on_termination ? SIG_DFL : old;
}

REPLACEMENT sighandler_t signal(int signo, sighandler_t handler)
{
	return set_handler(next_definition(&next_signal, "signal"), signo, handler);
}

/* What signal() stands for in a program compiled as strict ISO C. */
REPLACEMENT sighandler_t __sysv_signal(int signo, sighandler_t handler)
{
	return set_handler(next_definition(&next_sysv_signal, "__sysv_signal"), signo, handler);
}

REPLACEMENT sighandler_t sysv_signal(int signo, sighandler_t handler)
{
	return __sysv_signal(signo, handler);
}

REPLACEMENT sighandler_t bsd_signal(int signo, sighandler_t handler)
{
	return signal(signo, handler);
}

REPLACEMENT sighandler_t sigset(int signo, sighandler_t handler)
{
	return set_handler(next_definition(&next_sigset, "sigset"), signo, handler);
}
