/*
 * Many programs block every signal in their threads, or reset every action. Neither may end the sampling, so the
 * signal stays unblocked and ours. Only a program that has a handler for it gets the masks that it asks for.
 */
#include "profile/sample/signals.h"

#include "arch/syscall.h"
#include "fastunwind.h"
#include "profile/sample/timer.h"

#include <dlfcn.h>
#include <errno.h>
#include <ucontext.h>

enum { KERNEL_MASK_SIZE = 8 };

typedef int mask_function(int, const sigset_t *, sigset_t *);

static int (*next_sigaction)(int, const struct sigaction *, struct sigaction *);
static sighandler_t (*next_signal)(int, sighandler_t), (*next_sysv_signal)(int, sighandler_t);
static mask_function *next_sigprocmask, *next_pthread_sigmask;
static sample_handler *sample_taker;
static pid_t owner; /* the child of a vfork shares our memory, but not our actions */
static struct sigaction program_action;
static STATIC_TLS bool seems_blocked;

/* As a constructor, so that no handler is the first to need them. Earlier constructors come through here too. */
static __attribute__((constructor)) void find_next(void)
{
	if (next_pthread_sigmask)
		return;
	next_sigaction = (__typeof__(next_sigaction))dlsym(RTLD_NEXT, "sigaction");
	next_signal = (__typeof__(next_signal))dlsym(RTLD_NEXT, "signal");
	next_sysv_signal = (__typeof__(next_signal))dlsym(RTLD_NEXT, "__sysv_signal");
	next_sigprocmask = (mask_function *)dlsym(RTLD_NEXT, "sigprocmask");
	next_pthread_sigmask = (mask_function *)dlsym(RTLD_NEXT, "pthread_sigmask");
}

static bool program_has_handler(void)
{
	return program_action.sa_handler != SIG_DFL && program_action.sa_handler != SIG_IGN;
}

/* Gives whether it was blocked. */
static bool change_real_mask(int how)
{
	const uint64_t one = UINT64_C(1) << (SAMPLE_SIGNAL - 1);
	uint64_t old = 0;

	RAW_SYSCALL(SYS_rt_sigprocmask, how, &one, &old, KERNEL_MASK_SIZE);
	return old & one;
}

static void call_program(siginfo_t *info, ucontext_t *context)
{
	const struct sigaction action = program_action;
	sigset_t mask = action.sa_mask;

	for (int signo = 1; signo < NSIG; signo++)
		if (sigismember(&context->uc_sigmask, signo) == 1 ||
		    (signo == SAMPLE_SIGNAL && !(action.sa_flags & SA_NODEFER)))
			sigaddset(&mask, signo);
	if ((unsigned)action.sa_flags & SA_RESETHAND)
		program_action.sa_handler = SIG_DFL;
	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, KERNEL_MASK_SIZE);
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(SAMPLE_SIGNAL, info, context);
	else
		action.sa_handler(SAMPLE_SIGNAL);
}

/* The program may be about to ask for it with sigwait() or a signalfd. */
static void leave_pending(const siginfo_t *info, ucontext_t *context)
{
	const int64_t process = RAW_SYSCALL(SYS_getpid, 0);

	sigaddset(&context->uc_sigmask, SAMPLE_SIGNAL);
	if (info->si_code == SI_TKILL)
		RAW_SYSCALL(SYS_rt_tgsigqueueinfo, process, RAW_SYSCALL(SYS_gettid, 0), SAMPLE_SIGNAL, info);
	else if (RAW_SYSCALL(SYS_rt_sigqueueinfo, process, SAMPLE_SIGNAL, info) != 0)
		RAW_SYSCALL(SYS_kill, process, SAMPLE_SIGNAL);
}

static void on_signal(int signo, siginfo_t *info, void *context)
{
	(void)signo;
	if (is_sample_signal(info))
		sample_taker(info, context, __builtin_return_address(0));
	else if (program_has_handler())
		call_program(info, context);
	else if (seems_blocked)
		leave_pending(info, context);
}

/* On the alternate stack if there is one, for the sake of runtimes whose own stacks are tiny. */
static void install(void)
{
	const int restart = program_has_handler() ? program_action.sa_flags & SA_RESTART : SA_RESTART;
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | restart};

	/* A handler that ran inside ours could jump away and leave the signal blocked for good. */
	sigfillset(&action.sa_mask);
	next_sigaction(SAMPLE_SIGNAL, &action, NULL);
}

void signals_take_over(sample_handler *take_sample)
{
	find_next();
	owner = (pid_t)RAW_SYSCALL(SYS_getpid, 0);
	if (sample_taker)
		return;
	next_sigaction(SAMPLE_SIGNAL, NULL, &program_action);
	sample_taker = take_sample;
	install();
}

bool signals_seem_blocked(void)
{
	return seems_blocked;
}

void signals_enter_thread(bool seem_blocked)
{
	if (!program_has_handler())
		seems_blocked = change_real_mask(SIG_UNBLOCK) || seem_blocked;
	else if (seem_blocked)
		change_real_mask(SIG_BLOCK);
}

static bool is_shared(int signo)
{
	find_next();
	return signo == SAMPLE_SIGNAL && sample_taker && owner == RAW_SYSCALL(SYS_getpid, 0);
}

FUW_API int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
	if (!is_shared(signo))
		return next_sigaction(signo, action, old);

	const struct sigaction before = program_action;

	if (action) {
		const bool was_blocked = change_real_mask(SIG_BLOCK) || seems_blocked;

		program_action = *action;
		install();
		seems_blocked = was_blocked && !program_has_handler();
		if (!was_blocked || seems_blocked)
			change_real_mask(SIG_UNBLOCK);
	}
	if (old)
		*old = before;
	return 0;
}

static sighandler_t set_handler(sighandler_t handler, unsigned flags)
{
	struct sigaction old;

	sigaction(SAMPLE_SIGNAL, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags}, &old);
	return old.sa_handler;
}

FUW_API sighandler_t signal(int signo, sighandler_t handler)
{
	return is_shared(signo) ? set_handler(handler, SA_RESTART) : next_signal(signo, handler);
}

/* What signal() is in a program built as strict ISO C. */
FUW_API sighandler_t __sysv_signal(int signo, sighandler_t handler)
{
	return is_shared(signo) ? set_handler(handler, SA_RESETHAND | SA_NODEFER) : next_sysv_signal(signo, handler);
}

static int change_mask(mask_function *next, int how, const sigset_t *set, sigset_t *old)
{
	if (!sample_taker)
		return next(how, set, old);

	const bool seemed_blocked = seems_blocked, is_named = set && sigismember(set, SAMPLE_SIGNAL) == 1;
	const bool is_hidden = is_named && (how == SIG_BLOCK || how == SIG_SETMASK) && !program_has_handler();
	sigset_t allowed;

	if (set && (is_named || how == SIG_SETMASK))
		seems_blocked = is_hidden;
	if (is_hidden) {
		allowed = *set;
		sigdelset(&allowed, SAMPLE_SIGNAL);
	}

	const int result = next(how, is_hidden ? &allowed : set, old);

	if (result != 0)
		seems_blocked = seemed_blocked;
	else if (old && seemed_blocked && !program_has_handler())
		sigaddset(old, SAMPLE_SIGNAL);
	return result;
}

FUW_API int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	find_next();
	return change_mask(next_sigprocmask, how, set, old);
}

FUW_API int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	find_next();
	return change_mask(next_pthread_sigmask, how, set, old);
}
