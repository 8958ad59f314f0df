/* fuw_backtrace_thread() and fuw_backtrace_threads(), behind their entries in entry.S. Signal-safe. */
#include "core/arch/syscall.h"
#include "core/base/sleep.h"
#include "self/space/private.h"
#include "self/threads/answer.h"
#include "self/threads/request.h"
#include "self/threads/tasks.h"

#include <errno.h>

ssize_t fuw_backtrace_thread_from(pid_t tid, void **pcs, size_t max, int timeout_ms, const struct entry *entry);
int fuw_backtrace_threads_from(void **pcs, size_t max, int timeout_ms, fuw_thread_visitor *visit, void *arg,
			       const struct entry *entry);

enum { DEPTH_MAX = 1 << 26 };

/* How often a caller looks whether the thread that it waits for has ended. */
enum { WATCH_MS = 10 };

static int wait_for_answer(struct thread_request *request, pid_t pid, pid_t tid, int timeout_ms)
{
	int64_t now = monotonic_ns(), next_look = now + WATCH_MS * NS_PER_MS;
	const int64_t deadline = timeout_ms < 0 ? INT64_MAX : now + timeout_ms * NS_PER_MS;

	while (!fuw_request_wait(request, (next_look < deadline ? next_look : deadline) - now)) {
		now = monotonic_ns();
		if (now < next_look && now < deadline)
			continue;

		const bool has_ended = fuw_task_has_ended(pid, tid);

		if (has_ended || now >= deadline)
			return fuw_request_wait(request, 0) ? 0 : has_ended ? -ESRCH : -ETIMEDOUT;
		next_look = now + WATCH_MS * NS_PER_MS;
	}
	return 0;
}

static ssize_t copy_answer(const struct thread_request *request, void **pcs, size_t max)
{
	const size_t count = request->count < max ? request->count : max;
	/* Volatile, or the loop becomes a call to memcpy(), which the host may have replaced. */
	void *volatile const *answer = request->pcs + request->first;

	for (size_t i = 0; i < count; i++)
		pcs[i] = answer[i];
	return (ssize_t)count;
}

static ssize_t ask(pid_t tid, void **pcs, size_t max, int timeout_ms)
{
	const pid_t pid = (pid_t)RAW_SYSCALL(SYS_getpid, 0);
	const int signo = fuw_thread_signal();

	if (signo < 0)
		return signo;

	struct thread_request *request = fuw_request_post(tid, (max < DEPTH_MAX ? max : DEPTH_MAX) + OWN_FRAMES_MAX);

	if (!request)
		return -ENOMEM;

	ssize_t result = RAW_SYSCALL(SYS_tgkill, pid, tid, signo);

	if (result == 0)
		result = wait_for_answer(request, pid, tid, timeout_ms);
	if (result == 0)
		result = copy_answer(request, pcs, max);
	fuw_request_release(request);
	return result;
}

ssize_t fuw_backtrace_thread_from(pid_t tid, void **pcs, size_t max, int timeout_ms, const struct entry *entry)
{
	if (max && !pcs)
		return -EINVAL;
	if (tid == RAW_SYSCALL(SYS_gettid, 0))
		return (ssize_t)fuw_private_backtrace(pcs, max, entry, NULL);
	return tid > 0 ? ask(tid, pcs, max, timeout_ms) : -ESRCH;
}

int fuw_backtrace_threads_from(void **pcs, size_t max, int timeout_ms, fuw_thread_visitor *visit, void *arg,
			       const struct entry *entry)
{
	const int64_t self = RAW_SYSCALL(SYS_gettid, 0);
	struct task_list *list;
	int result = !visit || (max && !pcs) ? -EINVAL : fuw_tasks_list(&list);

	if (result)
		return result;
	for (pid_t tid = 0; !result && (tid = fuw_tasks_next(list, tid)) != 0;) {
		/* Through the entry, by which an answer of this thread's finds our frames. */
		const ssize_t count = tid == self ? (ssize_t)fuw_private_backtrace(pcs, max, entry, NULL)
						  : fuw_backtrace_thread(tid, pcs, max, timeout_ms);

		result = visit(arg, tid, pcs, count);
	}
	fuw_tasks_free(list);
	return result;
}
