/* The handlers of fatal signals. A handler of the host's runs first, and a report is written only if death follows. */
#include "core/arch/syscall.h"
#include "self/crash/cause.h"
#include "self/crash/death.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

typedef void signal_handler(int signo, siginfo_t *info, void *context);

/* The flags that the kernel is not given as the host wrote them. */
#define EMULATED_FLAGS (SA_SIGINFO | (int)SA_RESETHAND)

/*
 * Counts only while the kernel's action is on_handled_signal(). So SIG_DFL and SIG_IGN are never stored here, which
 * matters because a child of vfork sets them in its parent's memory.
 */
static struct host_action {
	signal_handler *_Atomic handler;
	_Atomic int flags;
} host_actions[FATAL_SIGNAL_COUNT];

static crash_sigaction *_Atomic helpers_sigaction;
static crash_filter *_Atomic helpers_filter;

static int change_action(int signo, const struct sigaction *action, struct sigaction *old, bool is_programs)
{
	crash_sigaction *const helpers = helpers_sigaction;

	return helpers ? helpers(signo, action, old, is_programs) : sigaction(signo, action, old);
}

static int real_sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
	return change_action(signo, action, old, false);
}

/* A later handler that chains to ours may have no siginfo to pass on. */
static bool is_whole(int signo, const siginfo_t *info, const ucontext_t *context)
{
	return info && context && fuw_readable(info, sizeof *info) && info->si_signo == signo;
}

static bool is_filtered(int signo, const siginfo_t *info, ucontext_t *context)
{
	crash_filter *const filter = helpers_filter;

	return filter && filter(signo, info, context);
}

static void on_unhandled_signal(int signo, siginfo_t *info, void *context)
{
	if (is_filtered(signo, info, context))
		return;
	if (is_whole(signo, info, context))
		fuw_die(info, context);
	else
		fuw_die_unreported(signo);
}

static int set_unhandled(int signo, struct sigaction *old)
{
	/* It returns when the filter has dealt with the signal. */
	struct sigaction action = {.sa_sigaction = on_unhandled_signal,
				   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};

	__builtin_memset(&action.sa_mask, 0xff, sizeof(uint64_t));
	return real_sigaction(signo, &action, old);
}

static bool is_pending(int signo)
{
	uint64_t pending = 0;

	RAW_SYSCALL(SYS_rt_sigpending, &pending, sizeof pending);
	return pending >> (signo - 1) & 1;
}

/* A handler gives up by restoring SIG_DFL, so that the signal kills when it comes again. That one must reach us. */
static bool has_given_up(int signo)
{
	struct sigaction current;

	if (real_sigaction(signo, NULL, &current) != 0)
		return false;
	if (current.sa_handler == SIG_DFL)
		return set_unhandled(signo, NULL) == 0;
	return current.sa_sigaction == on_unhandled_signal;
}

static void on_handled_signal(int signo, siginfo_t *info, void *context)
{
	const struct host_action *host = &host_actions[fatal_signal_index(signo)];
	signal_handler *const handler = host->handler;

	if (is_filtered(signo, info, context))
		return;
	if (host->flags & (int)SA_RESETHAND)
		set_unhandled(signo, NULL);
	/* A handler that takes one argument ignores the others, as it does when the kernel calls it. */
	handler(signo, info, context);
	if (!is_whole(signo, info, context))
		return;
	/* A signal that was raised again has lost its cause, so this is the one to report. */
	if ((has_given_up(signo) && is_pending(signo)) || fuw_is_aborting(&(const struct delivery){info, context}))
		fuw_die(info, context);
}

static int set_action(int signo, const struct sigaction *action, struct sigaction *old)
{
	struct host_action *host = &host_actions[fatal_signal_index(signo)];

	if (!action || action->sa_handler == SIG_IGN || action->sa_sigaction == on_handled_signal)
		return real_sigaction(signo, action, old);
	if (action->sa_handler == SIG_DFL || action->sa_sigaction == on_unhandled_signal)
		return set_unhandled(signo, old);

	struct sigaction wrapped = *action;

	host->flags = action->sa_flags;
	host->handler = action->sa_sigaction;
	wrapped.sa_sigaction = on_handled_signal;
	wrapped.sa_flags = (action->sa_flags & ~EMULATED_FLAGS) | SA_SIGINFO;
	return change_action(signo, &wrapped, old, true);
}

int fuw_private_crash_sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
	const int index = fatal_signal_index(signo);

	if (index < 0)
		return real_sigaction(signo, action, old);

	signal_handler *const old_handler = host_actions[index].handler;
	const int old_flags = host_actions[index].flags;
	const int result = set_action(signo, action, old);

	if (result != 0 || !old)
		return result;
	if (old->sa_sigaction == on_handled_signal) {
		old->sa_sigaction = old_handler;
		old->sa_flags = (old->sa_flags & ~EMULATED_FLAGS) | (old_flags & EMULATED_FLAGS);
	} else if (old->sa_sigaction == on_unhandled_signal) {
		*old = (struct sigaction){.sa_handler = SIG_DFL};
	}
	return 0;
}

static int take_signals(void)
{
	for (size_t i = 0; i < FATAL_SIGNAL_COUNT; i++) {
		const int signo = fatal_signals[i].number;
		struct sigaction current;

		if (real_sigaction(signo, NULL, &current) != 0)
			return -errno;
		/* A handler that replaced on_handled_signal() may chain to it. To call it from there would loop. */
		if (host_actions[i].handler && current.sa_handler != SIG_DFL)
			continue;
		if (set_action(signo, &current, NULL) != 0)
			return -errno;
	}
	return 0;
}

static int install(void)
{
	const int saved_errno = errno;
	const int error = take_signals();

	errno = saved_errno;
	return error ? error : fuw_crash_install_thread();
}

int fuw_private_crash_install(const struct crash_reader *reader, crash_sigaction *real, crash_filter *filter)
{
	helpers_sigaction = real;
	helpers_filter = filter;
	fuw_death_report_to_reader(reader);
	return install();
}

int fuw_crash_install(int fd)
{
	const int64_t mode = RAW_SYSCALL(SYS_fcntl, fd, F_GETFL);

	if (mode < 0 || (mode & O_ACCMODE) == O_RDONLY)
		return -EBADF;
	fuw_death_report_to_fd(fd);
	return install();
}
