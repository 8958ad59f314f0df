#include "self/threads/answer.h"

#include "self/crash/cause.h"
#include "self/threads/request.h"

#include <errno.h>
#include <stdatomic.h>

/* Ignored by default, so one that is still pending at exec is harmless; not queued; passed on by debuggers. */
enum { DEFAULT_SIGNAL = SIGURG };

static _Atomic int chosen_signal = DEFAULT_SIGNAL;

/* From entry.S: fuw_backtrace_thread() lies between the first two, fuw_backtrace_threads() between the last two. */
__attribute__((visibility("hidden"))) extern const char fuw_entry_of_one[], fuw_entry_of_all[], fuw_entries_end[];

static bool lies_in(const void *pc, const char *start, const char *end)
{
	return (uintptr_t)pc >= (uintptr_t)start && (uintptr_t)pc < (uintptr_t)end;
}

/* How many innermost frames are ours, because the thread was itself asking for a stack. */
static size_t own_frames(const struct fuw_trace *trace)
{
	size_t own = 0;

	for (size_t i = 0; i < trace->count && i < OWN_FRAMES_MAX && !(trace->flags[i] & FUW_FRAME_SIGNAL); i++) {
		if (lies_in(trace->pcs[i], fuw_entry_of_one, fuw_entry_of_all))
			own = i + 1;
		/* With more than one frame between, those may be the host's visitor. */
		else if (lies_in(trace->pcs[i], fuw_entry_of_all, fuw_entries_end))
			return i <= own + 1 ? i + 1 : own;
	}
	return own;
}

static void fill(struct thread_request *request, const void *context)
{
	struct fuw_trace trace = {.size = sizeof trace,
				  .pcs = request->pcs,
				  .flags = request->flags,
				  .max = request->max,
				  .context = context};

	fuw_capture(&trace);
	request->first = own_frames(&trace);
	request->count = trace.count - request->first;
}

static void on_signal(int signo, siginfo_t *info, void *context)
{
	(void)signo;
	(void)info;
	fuw_requests_answer(fill, context);
}

static bool is_free(int signo, const struct sigaction *action)
{
	return action->sa_handler == SIG_DFL || action->sa_sigaction == on_signal ||
	       (action->sa_handler == SIG_IGN && signo == DEFAULT_SIGNAL);
}

static int set_handler(int signo)
{
	struct sigaction action, old;

	if (sigaction(signo, NULL, &old) != 0)
		return -errno;
	if (old.sa_sigaction == on_signal)
		return 0;
	if (!is_free(signo, &old))
		return -EBUSY;
	action.sa_sigaction = on_signal;
	action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
	/* No other handler may jump out of ours and leave a request half answered. */
	sigfillset(&action.sa_mask);
	if (sigaction(signo, &action, &old) != 0)
		return -errno;
	if (is_free(signo, &old))
		return 0;
	/* The host set its own between our two calls. */
	sigaction(signo, &old, NULL);
	return -EBUSY;
}

static int take_signal(int signo)
{
	const int saved_errno = errno;
	const int result = set_handler(signo);

	errno = saved_errno;
	return result;
}

int fuw_thread_signal(void)
{
	const int signo = chosen_signal;
	const int error = take_signal(signo);

	return error ? error : signo;
}

int fuw_set_thread_signal(int signo)
{
	/* A handler that returns would repeat a fault for ever. */
	const int error = fatal_signal_index(signo) >= 0 || signo == SIGSYS ? -EINVAL : take_signal(signo);

	if (!error)
		chosen_signal = signo;
	return error;
}
