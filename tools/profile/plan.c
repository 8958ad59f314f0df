#include "profile/plan.h"

#include "common/message.h"
#include "core/base/sleep.h"
#include "sources/proc/read.h"
#include "target/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_RATE = 1000, DEFAULT_STOP_RATE = 100, HIGHEST_STOP_RATE = 250 };

void explain_refusal(pid_t pid, int error)
{
	const int scope = proc_ptrace_scope();

	if (error == ESRCH || error == ENOENT)
		message("there is no process %d; find its id with pgrep", pid);
	else if (error == EMFILE)
		message("cannot sample process %d: there are too few descriptors; raise the limit (ulimit -n)", pid);
	else if (scope > 0 && proc_status_number(pid, "Uid:") == geteuid())
		message("no permission to sample process %d; set kernel.yama.ptrace_scope to 0 (it is %d), or run as root",
			pid, scope);
	else if (error == EACCES || error == EPERM)
		message("no permission to sample process %d; run as its user, or as root (CAP_SYS_PTRACE)", pid);
	else
		message("cannot sample process %d: %s", pid, strerror(error));
}

static bool check_process(struct session *session)
{
	const int64_t process = proc_status_number(session->pid, "Tgid:");
	const struct process_status status = read_process_status(process > 0 ? (pid_t)process : session->pid);

	if (process <= 0) {
		explain_refusal(session->pid, (int)-process);
		return false;
	}
	session->pid = (pid_t)process;
	if (status.has_ended)
		message("process %d has ended; its parent has yet to wait for it", session->pid);
	else if (status.is_kernel_thread)
		message("%d is a thread of the kernel, and runs no program; name a process", session->pid);
	else if (proc_runs_32_bit_program(session->pid))
		message("process %d runs a 32-bit program; only 64-bit ones can be sampled", session->pid);
	else
		return true;
	return false;
}

/* Opening its memory takes the same right as stopping it. */
static bool may_stop(pid_t pid)
{
	char *path = format_string("/proc/%d/mem", pid);
	const int fd = open(path, O_RDONLY | O_CLOEXEC), error = errno;

	free(path);
	if (fd < 0)
		explain_refusal(pid, error);
	else
		close(fd);
	return fd >= 0;
}

static uint64_t period_for(uint64_t rate, uint64_t default_rate)
{
	return (uint64_t)NS_PER_SECOND / (rate ? rate : default_rate);
}

/*
 * Perf events come first: they reach every program, and leave its signals alone. Where they may not enter the kernel,
 * the helper's timers take that part.
 */
bool plan_sampling(struct sampling_plan *plan, struct session *session, const struct profile_request *request)
{
	const bool is_auto = request->sampler == SAMPLER_AUTO;

	*plan = (struct sampling_plan){.period_ns = period_for(request->rate, DEFAULT_RATE)};
	if (!session->argv && !check_process(session))
		return false;
	if (is_auto || request->sampler == SAMPLER_EVENTS)
		plan->events = perf_source_open(
			&(struct perf_request){plan->period_ns, session->kind == RECORDING_WALL, session->argv != NULL},
			&plan->why_no_events);
	if (!plan->events && request->sampler == SAMPLER_EVENTS) {
		message("%s", plan->why_no_events);
		return false;
	}
	if (plan->events && (!is_auto || perf_source_access(plan->events) == PERF_ALL_MODES))
		return true;

	const bool can_preload = is_auto && session->argv && session_can_preload(session->argv);

	if (plan->events) {
		plan->helper = can_preload && helper_can_sample_kernel() ? HELPER_KERNEL_TIME : HELPER_NONE;
		return true;
	}
	if (can_preload || request->sampler == SAMPLER_PRELOAD) {
		plan->helper = HELPER_ALL_TIME;
		return true;
	}
	plan->stops_threads = true;
	plan->period_ns =
		period_for(request->rate < HIGHEST_STOP_RATE ? request->rate : HIGHEST_STOP_RATE, DEFAULT_STOP_RATE);
	return session->argv || may_stop(session->pid);
}
