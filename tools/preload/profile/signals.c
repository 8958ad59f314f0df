/*
 * Many programs block every signal in their threads, or reset every action. Neither may end the sampling, so the
 * timers' signal stays unblocked and ours.
 *
 * That is SIGURG, which is ignored by default and so does no harm if our handler is removed behind our back. But two
 * of one signal merge when both are pending, and a program that handles SIGURG, as Go's runtime does, must lose none.
 * There the timers move to SIGSTKFLT, which Linux never sends.
 */
#include "preload/profile/signals.h"

#include "core/arch/syscall.h"
#include "fastunwind.h"
#include "preload/profile/timer.h"

#include <dlfcn.h>
#include <string.h>
#include <ucontext.h>

enum { FIRST_CHOICE = SIGURG, SECOND_CHOICE = SIGSTKFLT };

typedef int mask_function(int, const sigset_t *, sigset_t *);

static int (*next_sigaction)(int, const struct sigaction *, struct sigaction *);
static sighandler_t (*next_signal)(int, sighandler_t), (*next_sysv_signal)(int, sighandler_t);
static mask_function *next_sigprocmask, *next_pthread_sigmask;
static const struct signal_hooks *hooks;
static _Atomic int in_use; /* 0 before the take-over */
static pid_t owner;	   /* the child of a vfork shares our memory, but not our actions */
static struct sigaction program_actions[2];
static STATIC_TLS uint64_t seeming;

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

static uint64_t bit(int signo)
{
	return UINT64_C(1) << (signo - 1);
}

/* The kernel's mask is a set's first word. */
static uint64_t bits_of(const sigset_t *set)
{
	uint64_t bits;

	memcpy(&bits, set, sizeof bits);
	return bits;
}

static void set_bits(sigset_t *set, uint64_t bits)
{
	memcpy(set, &bits, sizeof bits);
}

/* Gives the mask from before. */
static uint64_t change_real_mask(int how, uint64_t bits)
{
	uint64_t old = 0;

	RAW_SYSCALL(SYS_rt_sigprocmask, how, &bits, &old, sizeof bits);
	return old;
}

static struct sigaction *program_action(int signo)
{
	return &program_actions[signo == SECOND_CHOICE];
}

static bool program_handles(int signo)
{
	return program_action(signo)->sa_handler != SIG_DFL && program_action(signo)->sa_handler != SIG_IGN;
}

/* The real mask for a thread that has this one now, which blocks all that seems blocked but the signal in use. */
static uint64_t settled(uint64_t real)
{
	const uint64_t wanted = real | seeming, ours = bit(in_use);

	seeming = wanted & ours;
	return wanted & ~ours;
}

static void call_program(int signo, siginfo_t *info, ucontext_t *context)
{
	const struct sigaction action = *program_action(signo);
	const uint64_t own = action.sa_flags & SA_NODEFER ? 0 : bit(signo);

	if ((unsigned)action.sa_flags & SA_RESETHAND)
		program_action(signo)->sa_handler = SIG_DFL;
	change_real_mask(SIG_SETMASK, bits_of(&context->uc_sigmask) | bits_of(&action.sa_mask) | own);
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(signo, info, context);
	else
		action.sa_handler(signo);
}

static void send_again(int signo, const siginfo_t *info)
{
	const int64_t process = RAW_SYSCALL(SYS_getpid, 0);

	if (info->si_code == SI_TKILL)
		RAW_SYSCALL(SYS_rt_tgsigqueueinfo, process, RAW_SYSCALL(SYS_gettid, 0), signo, info);
	else if (RAW_SYSCALL(SYS_rt_sigqueueinfo, process, signo, info) != 0)
		RAW_SYSCALL(SYS_kill, process, signo);
}

static void on_signal(int signo, siginfo_t *info, void *arg)
{
	ucontext_t *context = arg;

	if (is_sample_signal(info)) {
		hooks->take_sample(info, context, __builtin_return_address(0));
		if (signo != in_use) {
			set_bits(&context->uc_sigmask, settled(bits_of(&context->uc_sigmask)));
			hooks->change_signal();
		}
	} else if (seeming & bit(signo)) {
		/* It stays pending for the program, which may be about to call sigwait(). */
		set_bits(&context->uc_sigmask, bits_of(&context->uc_sigmask) | bit(signo));
		send_again(signo, info);
	} else if (program_handles(signo)) {
		call_program(signo, info, context);
	} else if (signo == SECOND_CHOICE && program_action(signo)->sa_handler == SIG_DFL) {
		next_sigaction(signo, program_action(signo), NULL);
		send_again(signo, info);
	}
}

/* On the alternate stack if there is one, for the sake of runtimes whose own stacks are tiny. */
static void install(int signo)
{
	const int restart = program_handles(signo) ? program_action(signo)->sa_flags & SA_RESTART : SA_RESTART;
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | restart};

	/* A handler that ran inside ours could jump away and leave the signal blocked for good. */
	sigfillset(&action.sa_mask);
	next_sigaction(signo, &action, NULL);
}

static void use(int signo)
{
	next_sigaction(signo, NULL, program_action(signo));
	install(signo);
	in_use = signo;
}

void signals_take_over(const struct signal_hooks *new_hooks)
{
	const uint64_t fatal = bit(SECOND_CHOICE);

	find_next();
	owner = (pid_t)RAW_SYSCALL(SYS_getpid, 0);
	if (in_use)
		return;
	/* A handler that blocked everything and called exec may have left us one. */
	RAW_SYSCALL(SYS_rt_sigtimedwait, &fatal, NULL, &(struct timespec){0}, sizeof fatal);
	hooks = new_hooks;
	use(FIRST_CHOICE);
	if (program_handles(FIRST_CHOICE))
		use(SECOND_CHOICE);
}

int sample_signal(void)
{
	return in_use;
}

uint64_t signals_seeming_blocked(void)
{
	return seeming;
}

void signals_enter_thread(uint64_t seeming_blocked)
{
	const uint64_t real = change_real_mask(SIG_BLOCK, 0);

	seeming = seeming_blocked;
	change_real_mask(SIG_SETMASK, settled(real));
}

static bool is_shared(int signo)
{
	find_next();
	return in_use && (signo == FIRST_CHOICE || signo == in_use) && owner == RAW_SYSCALL(SYS_getpid, 0);
}

FUW_API int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
	if (!is_shared(signo))
		return next_sigaction(signo, action, old);

	const struct sigaction before = *program_action(signo);

	if (action) {
		uint64_t real = change_real_mask(SIG_BLOCK, bit(FIRST_CHOICE) | bit(SECOND_CHOICE));

		*program_action(signo) = *action;
		install(signo);
		if (in_use == FIRST_CHOICE && program_handles(FIRST_CHOICE)) {
			use(SECOND_CHOICE);
			hooks->change_signal();
			real = settled(real);
		}
		change_real_mask(SIG_SETMASK, real);
	}
	if (old)
		*old = before;
	return 0;
}

static sighandler_t set_handler(int signo, sighandler_t handler, unsigned flags)
{
	struct sigaction old;

	sigaction(signo, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags}, &old);
	return old.sa_handler;
}

FUW_API sighandler_t signal(int signo, sighandler_t handler)
{
	return is_shared(signo) ? set_handler(signo, handler, SA_RESTART) : next_signal(signo, handler);
}

/* What signal() is in a program built as strict ISO C. */
FUW_API sighandler_t __sysv_signal(int signo, sighandler_t handler)
{
	return is_shared(signo) ? set_handler(signo, handler, SA_RESETHAND | SA_NODEFER)
				: next_sysv_signal(signo, handler);
}

static int change_mask(mask_function *next, int how, const sigset_t *set, sigset_t *old)
{
	const uint64_t before = seeming, named = set ? bits_of(set) : 0;
	const uint64_t hidden = in_use && how != SIG_UNBLOCK ? named & bit(in_use) : 0;
	sigset_t allowed;

	if (set) {
		seeming = (how == SIG_SETMASK ? 0 : before & ~named) | hidden;
		allowed = *set;
		set_bits(&allowed, named & ~hidden);
	}

	const int result = next(how, set ? &allowed : NULL, old);

	if (result != 0)
		seeming = before;
	else if (old)
		set_bits(old, bits_of(old) | before);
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
