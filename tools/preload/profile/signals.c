/*
 * Many programs block every signal in their threads, or reset every action. Neither may end the sampling, so the
 * timers' signal stays unblocked and ours.
 *
 * That is SIGURG, which is ignored by default and so does no harm if our handler is removed behind our back. But two
 * of one signal merge when both are pending for a thread, and a program that uses SIGURG, as Go's runtime does, must
 * lose none. There the timers move to SIGWINCH. That is ignored by default too, and a terminal sends it to the whole
 * process, where it does not merge with a thread's.
 */
#include "preload/profile/signals.h"

#include "core/arch/syscall.h"
#include "fastunwind.h"
#include "preload/common/live.h"
#include "preload/profile/timer.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>
#include <ucontext.h>

enum { FIRST_CHOICE = SIGURG, SECOND_CHOICE = SIGWINCH };

/* An alternate stack has room for a sample if it holds two signal frames, the program's handler and ours. */
enum { HANDLERS_STACK_SIZE = 16 << 10, USUAL_FRAME_SIZE = 4 << 10 };

typedef int mask_function(int, const sigset_t *, sigset_t *);

static int (*next_sigaction)(int, const struct sigaction *, struct sigaction *);
static sighandler_t (*next_signal)(int, sighandler_t), (*next_sysv_signal)(int, sighandler_t);
static int (*next_sigaltstack)(const stack_t *, stack_t *);
static mask_function *next_sigprocmask, *next_pthread_sigmask;
static const struct signal_hooks *hooks;
static _Atomic int in_use; /* 0 before the take-over */
static pid_t owner;	   /* the child of a vfork shares our memory, but not our actions */
static struct sigaction program_actions[2];
static STATIC_TLS uint64_t seeming;
static STATIC_TLS bool is_given_up;
static STATIC_TLS volatile bool has_ended_wait;	      /* a sample has */
static _Atomic bool has_small_stack, has_large_stack; /* alternate ones, in any thread */
static _Atomic uint64_t added_to_action[NSIG];	      /* what we have put into the mask of another signal's action */

/* As a constructor, so that no handler is the first to need them. Earlier constructors come through here too. */
static __attribute__((constructor)) void find_next(void)
{
	if (next_pthread_sigmask)
		return;
	next_sigaction = (__typeof__(next_sigaction))dlsym(RTLD_NEXT, "sigaction");
	next_signal = (__typeof__(next_signal))dlsym(RTLD_NEXT, "signal");
	next_sysv_signal = (__typeof__(next_signal))dlsym(RTLD_NEXT, "__sysv_signal");
	next_sigaltstack = (__typeof__(next_sigaltstack))dlsym(RTLD_NEXT, "sigaltstack");
	next_sigprocmask = (mask_function *)dlsym(RTLD_NEXT, "sigprocmask");
	next_pthread_sigmask = (mask_function *)dlsym(RTLD_NEXT, "pthread_sigmask");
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
	const uint64_t wanted = real | seeming, ours = signal_bit(in_use);

	seeming = wanted & ours;
	return wanted & ~ours;
}

static void call_program(int signo, siginfo_t *info, ucontext_t *context)
{
	const struct sigaction action = *program_action(signo);
	const uint64_t own = action.sa_flags & SA_NODEFER ? 0 : signal_bit(signo);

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

/* The thread's own pending signals are taken first, and a sample's is one of those. */
static void drop_pending_sample(int signo)
{
	const uint64_t wanted = signal_bit(signo);
	siginfo_t info = {0};

	if (RAW_SYSCALL(SYS_rt_sigtimedwait, &wanted, &info, &(struct timespec){0}, sizeof wanted) == signo &&
	    !is_sample_signal(&info))
		send_again(signo, &info);
}

static void use(int signo);

static void on_signal(int signo, siginfo_t *info, void *arg)
{
	ucontext_t *context = arg;
	const uint64_t mask = bits_of(&context->uc_sigmask);

	if (is_sample_signal(info)) {
		/* Only a wait's own mask can let in a signal that is blocked on the return. */
		if (mask & signal_bit(signo))
			has_ended_wait = true;
		hooks->take_sample(context, __builtin_return_address(0));
		if (signo != in_use) {
			set_bits(&context->uc_sigmask, settled(mask));
			hooks->change_signal();
		}
	} else if (seeming & signal_bit(signo)) {
		/* It stays pending for the program, which may take it by sigwait() or from a signalfd. */
		if (in_use == FIRST_CHOICE && owner == RAW_SYSCALL(SYS_getpid, 0))
			use(SECOND_CHOICE);
		hooks->change_signal();
		set_bits(&context->uc_sigmask, settled(mask) | signal_bit(signo));
		send_again(signo, info);
	} else if (program_handles(signo)) {
		call_program(signo, info, context);
	}
}

/* Go's runtime asks for it, because its own stacks are tiny. */
static bool program_needs_alternate_stack(void)
{
	return program_handles(FIRST_CHOICE) && program_action(FIRST_CHOICE)->sa_flags & SA_ONSTACK;
}

/*
 * On the alternate stack, for the sake of fibers, unless some thread's is too small. One that was set by the system
 * call itself may be, so we must have seen a large one.
 */
static void install(int signo)
{
	const int restart = program_handles(signo) ? program_action(signo)->sa_flags & SA_RESTART : SA_RESTART;
	const int on_stack = (has_large_stack && !has_small_stack) || program_needs_alternate_stack() ? SA_ONSTACK : 0;
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | on_stack | restart};

	/* A handler that ran inside ours could jump away and leave the signal blocked for good. */
	sigfillset(&action.sa_mask);
	next_sigaction(signo, &action, NULL);
}

/* The program may have replaced it by the system call. */
static bool has_our_handler(int signo)
{
	struct sigaction now;

	return next_sigaction(signo, NULL, &now) == 0 && now.sa_sigaction == on_signal;
}

static void renew_flags(void)
{
	if (has_our_handler(in_use))
		install(in_use);
}

/* A sample must not come on top of a handler that runs on a small alternate stack. */
static int change_other_action(int signo, const struct sigaction *action, struct sigaction *old)
{
	if (!has_small_stack || signo <= 0 || signo >= NSIG)
		return next_sigaction(signo, action, old);

	const uint64_t added_before = added_to_action[signo];
	const uint64_t added =
		action && action->sa_flags & SA_ONSTACK ? signal_bit(in_use) & ~bits_of(&action->sa_mask) : 0;
	struct sigaction guarded = action ? *action : (struct sigaction){0};

	set_bits(&guarded.sa_mask, bits_of(&guarded.sa_mask) | added);
	if (next_sigaction(signo, action ? &guarded : NULL, old) != 0)
		return -1;
	if (action)
		added_to_action[signo] = added;
	if (old)
		set_bits(&old->sa_mask, bits_of(&old->sa_mask) & ~added_before);
	return 0;
}

static void guard_small_stacks(void)
{
	struct sigaction action;

	/* The C library keeps the signals below SIGRTMIN for itself. */
	for (int signo = 1; has_small_stack && signo < NSIG; signo = signo == SIGSYS ? SIGRTMIN : signo + 1)
		if (signo == FIRST_CHOICE || signo == in_use)
			install(signo);
		else if (change_other_action(signo, NULL, &action) == 0 && action.sa_flags & SA_ONSTACK)
			change_other_action(signo, &action, NULL);
}

static void use(int signo)
{
	struct sigaction before;

	/* Another thread may have been quicker. */
	if (next_sigaction(signo, NULL, &before) == 0 && before.sa_sigaction != on_signal)
		*program_action(signo) = before;
	install(signo);
	in_use = signo;
	guard_small_stacks();
}

void signals_take_over(const struct signal_hooks *new_hooks)
{
	find_next();
	owner = (pid_t)RAW_SYSCALL(SYS_getpid, 0);
	if (in_use)
		return;
	hooks = new_hooks;
	use(FIRST_CHOICE);
	if (program_handles(FIRST_CHOICE))
		use(SECOND_CHOICE);
}

bool signals_can_reach_thread(void)
{
	return !is_given_up;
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
		return in_use ? change_other_action(signo, action, old) : next_sigaction(signo, action, old);

	const struct sigaction before = *program_action(signo);

	if (action) {
		uint64_t real = change_real_mask(SIG_BLOCK, signal_bit(FIRST_CHOICE) | signal_bit(SECOND_CHOICE));

		*program_action(signo) = *action;
		install(signo);
		if (signo != in_use)
			renew_flags();
		if (in_use == FIRST_CHOICE && program_handles(FIRST_CHOICE)) {
			use(SECOND_CHOICE);
			hooks->change_signal();
			drop_pending_sample(FIRST_CHOICE);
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

FUW_API sighandler_t sigset(int signo, sighandler_t handler)
{
	struct sigaction old;
	sigset_t one, before;

	sigemptyset(&one);
	if (sigaddset(&one, signo) != 0 ||
	    sigaction(signo, handler == SIG_HOLD ? NULL : &(struct sigaction){.sa_handler = handler}, &old) != 0 ||
	    sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &one, &before) != 0)
		return SIG_ERR;
	return sigismember(&before, signo) ? SIG_HOLD : old.sa_handler;
}

FUW_API int sigignore(int signo)
{
	return sigaction(signo, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

static bool is_small(const stack_t *stack)
{
	const size_t frame_size = getauxval(AT_MINSIGSTKSZ);

	return !(stack->ss_flags & SS_DISABLE) &&
	       stack->ss_size < HANDLERS_STACK_SIZE + 2 * (frame_size ? frame_size : USUAL_FRAME_SIZE);
}

FUW_API int sigaltstack(const stack_t *stack, stack_t *old)
{
	const int saved_errno = errno;

	find_next();
	if (stack && is_small(stack)) {
		if (!atomic_exchange(&has_small_stack, true) && in_use)
			guard_small_stacks();
		is_given_up = program_needs_alternate_stack();
		if (is_given_up)
			hooks->give_up_thread();
	} else if (stack && !(stack->ss_flags & SS_DISABLE) && !atomic_exchange(&has_large_stack, true) &&
		   is_shared(FIRST_CHOICE)) {
		renew_flags();
	}
	errno = saved_errno;
	return next_sigaltstack(stack, old);
}

static int change_mask(mask_function *next, int how, const sigset_t *set, sigset_t *old)
{
	const uint64_t before = seeming, named = set ? bits_of(set) : 0;
	const uint64_t hidden = in_use && how != SIG_UNBLOCK ? named & signal_bit(in_use) : 0;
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

struct masked_wait signals_begin_wait(const sigset_t *mask)
{
	struct masked_wait wait = {.mask = *mask, .seeming = seeming};
	const int signo = in_use;

	if (signo && program_handles(signo)) {
		wait.blocked = signal_bit(signo) & ~change_real_mask(SIG_BLOCK, signal_bit(signo));
		seeming &= bits_of(mask);
	} else if (signo) {
		set_bits(&wait.mask, bits_of(mask) | signal_bit(signo));
	}
	has_ended_wait = false;
	return wait;
}

bool signals_end_wait(const struct masked_wait *wait, int result)
{
	const bool must_repeat = has_ended_wait && result < 0 && errno == EINTR;

	has_ended_wait = false;
	if (must_repeat)
		return false;
	seeming = wait->seeming;
	if (wait->blocked)
		change_real_mask(SIG_UNBLOCK, wait->blocked);
	return true;
}

/* Only while our handler is in place: the child of a vfork sets its actions past us. */
static bool ignore_as_program_does(int signo)
{
	return program_action(signo)->sa_handler == SIG_IGN && has_our_handler(signo) &&
	       next_sigaction(signo, program_action(signo), NULL) == 0;
}

/* The result's low half has the signals that were blocked here, and its high half those that are ignored. */
uint64_t live_before_exec(void)
{
	uint64_t saved = seeming ? seeming & ~change_real_mask(SIG_BLOCK, seeming) : 0;

	if (in_use && ignore_as_program_does(FIRST_CHOICE))
		saved |= signal_bit(FIRST_CHOICE) << 32;
	if (in_use == SECOND_CHOICE && ignore_as_program_does(SECOND_CHOICE))
		saved |= signal_bit(SECOND_CHOICE) << 32;
	return saved;
}

void live_after_exec(uint64_t saved)
{
	if (saved >> 32 & signal_bit(FIRST_CHOICE))
		install(FIRST_CHOICE);
	if (saved >> 32 & signal_bit(SECOND_CHOICE))
		install(SECOND_CHOICE);
	if (saved & UINT32_MAX)
		change_real_mask(SIG_UNBLOCK, saved & UINT32_MAX);
}
