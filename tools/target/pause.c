/* PTRACE_SEIZE and PTRACE_INTERRUPT send no signal, so nothing is left behind if this program dies. */
#include "target/pause.h"

#include "common/message.h"
#include "core/arch/host.h"
#include "core/base/sleep.h"
#include "target/proc.h"
#include "target/registers.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* A thread that can run may still wait long for a processor. After a few that never stop, more are likely. */
enum { RUNNABLE_PATIENCE_MS = 10000, BLOCKED_PATIENCE_MS = 200, LOOK_MS = 10, SHORT_PATIENCE_MS = 1, FEW_STUCK = 5 };

/* Another tracer may be as brief as this one. */
enum { TRACED_PATIENCE_MS = 200 };

struct tracing {
	struct tracer *tracer;
	bool (*step)(void *arg);
	void *arg;
	bool is_done;
};

static void *trace(void *arg)
{
	struct tracing *job = arg;

	job->tracer->must_end = false;
	while (!job->is_done && !job->tracer->must_end)
		job->is_done = !job->step(job->arg);
	return NULL;
}

bool tracer_run(struct tracer *tracer, bool (*step)(void *arg), void *arg)
{
	struct tracing job = {tracer, step, arg, false};
	sigset_t blocked, before;
	pthread_t thread;
	int error = 0;

	/* SIGCHLD announces a stop, unless it is ignored. Control-Z would keep the held thread waiting. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigaddset(&blocked, SIGTSTP);
	sigaddset(&blocked, SIGTTOU);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	while (!job.is_done && (error = pthread_create(&thread, NULL, trace, &job)) == 0)
		pthread_join(thread, NULL);
	/* The waits for stops may have taken the signal of a child's end, which the caller needs. */
	kill(getpid(), SIGCHLD);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error)
		message("cannot start a thread: %s; raise the limit on processes", strerror(error));
	return !error;
}

static enum pause_result seize(struct tracer *tracer, pid_t tid)
{
	const int64_t deadline = monotonic_ns() + (tracer->traced_count ? 0 : TRACED_PATIENCE_MS * NS_PER_MS);

	for (int unexplained = 0; ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0; sleep_ns(NS_PER_MS)) {
		if (errno == ESRCH)
			return PAUSE_GONE;

		const int64_t other = proc_status_number(tid, "TracerPid:");

		if (task_has_ended(proc_state(tracer->pid, tid)))
			return PAUSE_GONE;
		/* A tracer may have left just now. */
		if (other <= 0 && ++unexplained > FEW_STUCK)
			return PAUSE_DENIED;
		if (other > 0 && monotonic_ns() >= deadline) {
			tracer->other_tracer = (pid_t)other;
			tracer->traced_count++;
			return PAUSE_TRACED;
		}
	}
	return PAUSE_HELD;
}

static enum pause_result await_stop(struct tracer *tracer, pid_t tid)
{
	const bool is_hasty = tracer->stuck_count >= FEW_STUCK;
	const struct timespec look = timespec_of((is_hasty ? SHORT_PATIENCE_MS : LOOK_MS) * NS_PER_MS);
	const int64_t start = monotonic_ns();
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	for (bool is_blocked = false;;) {
		const int64_t patience_ms = !is_blocked ? RUNNABLE_PATIENCE_MS
					    : is_hasty	? SHORT_PATIENCE_MS
							: BLOCKED_PATIENCE_MS;
		siginfo_t info = {0};

		/* Without WNOWAIT the kernel would forget the signal in hand, and our death would lose it. */
		if (waitid(P_PID, (id_t)tid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
			return PAUSE_GONE;
		if (info.si_pid) {
			tracer->held_signal = info.si_status >> 8 == PTRACE_EVENT_STOP ? 0 : info.si_status;
			return info.si_code == CLD_TRAPPED ? PAUSE_HELD : PAUSE_GONE;
		}
		if (monotonic_ns() - start >= patience_ms * NS_PER_MS)
			return PAUSE_STUCK;
		if (sigtimedwait(&child, NULL, &look) > 0)
			continue;

		/* A main thread that ends before the others is not reported. */
		const struct task_state state = proc_state(tracer->pid, tid);

		if (task_has_ended(state))
			return PAUSE_GONE;
		is_blocked = state.letter == 'D' || state.letter == 'I';
	}
}

static bool read_set(pid_t tid, uint32_t set, struct iovec *room)
{
	return ptrace(PTRACE_GETREGSET, tid, (void *)(uintptr_t)set, room) == 0;
}

static enum pause_result read_registers(struct tracer *tracer, pid_t tid, struct fuw_snapshot *snapshot)
{
	const uint16_t machine = host_machine()->elf_machine;
	uint64_t words[GENERAL_WORDS_MAX];
	uint8_t extra[EXTRA_SET_BYTES];
	struct iovec general = {words, sizeof words};

	if (!read_set(tid, NT_PRSTATUS, &general))
		return PAUSE_GONE;
	if (!take_general_registers(snapshot, machine, words, general.iov_len / sizeof *words))
		return PAUSE_32_BIT;
	tracer->held_syscall = syscall_in_registers(machine, words);
	for (uint32_t set = REGISTER_SET_SVE; machine == EM_AARCH64 && set <= REGISTER_SET_PAC_MASK; set++)
		if (read_set(tid, set, &(struct iovec){extra, sizeof extra}))
			take_extra_registers(snapshot, set, extra);
	return PAUSE_HELD;
}

enum pause_result tracer_pause(struct tracer *tracer, pid_t tid, struct fuw_snapshot *snapshot)
{
	enum pause_result result = seize(tracer, tid);

	if (result != PAUSE_HELD)
		return result;
	result = ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0 ? await_stop(tracer, tid) : PAUSE_GONE;
	if (result != PAUSE_HELD) {
		tracer->stuck_count += result == PAUSE_STUCK;
		tracer->must_end = true;
		return result;
	}
	tracer->held = tid;
	result = read_registers(tracer, tid, snapshot);
	if (result != PAUSE_HELD)
		tracer_resume(tracer);
	return result;
}

void tracer_resume(struct tracer *tracer)
{
	tracer->must_end |= ptrace(PTRACE_DETACH, tracer->held, NULL, (void *)(intptr_t)tracer->held_signal) != 0;
}
