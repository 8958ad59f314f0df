/* A process cannot ptrace() itself, so a helper process that shares its memory does, and lets go by ending. */
#include "preload/heap/search/freeze.h"

#include "core/base/sleep.h"
#include "preload/heap/own_memory.h"
#include "self/threads/tasks.h"

#include <elf.h>
#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

enum { MOST_THREADS = 1 << 16, TID_LIMIT = 1 << 22, PATIENCE_SECONDS = 20 };

enum turn { TURN_PROGRAM, TURN_HELPER };

struct freezer {
	_Alignas(16) char stack[65536];
	_Atomic uint32_t turn;
	pid_t pid, helper;
	size_t held, listed; /* the threads from `held` on are yet to be stopped */
	bool is_over;
	bool is_held[TID_LIMIT];
	struct frozen_thread threads[MOST_THREADS];
};

static void give_turn(struct freezer *freezer, enum turn turn)
{
	freezer->turn = turn;
	RAW_SYSCALL(SYS_futex, &freezer->turn, FUTEX_WAKE_PRIVATE, 1);
}

static bool await_turn(struct freezer *freezer, enum turn turn, const struct timespec *patience)
{
	while (freezer->turn != turn)
		if (RAW_SYSCALL(SYS_futex, &freezer->turn, FUTEX_WAIT_PRIVATE, !turn, patience) == -ETIMEDOUT)
			return false;
	return true;
}

static bool read_set(pid_t tid, int set, void *buffer, size_t size)
{
	struct iovec into = {buffer, size};

	return RAW_SYSCALL(SYS_ptrace, PTRACE_GETREGSET, tid, set, &into) == 0;
}

static bool read_registers(struct frozen_thread *thread)
{
	if (!read_set(thread->tid, NT_PRSTATUS, &thread->registers, sizeof thread->registers))
		return false;
	read_set(thread->tid, NT_PRFPREG, thread->vectors, sizeof thread->vectors);
#ifdef __x86_64__
	enum { RED_ZONE = 128 };

	thread->lowest_live = thread->registers.rsp - RED_ZONE;
	thread->thread_pointer = thread->registers.fs_base;
	return true;
#else
	thread->lowest_live = thread->registers.sp;
	return read_set(thread->tid, NT_ARM_TLS, &thread->thread_pointer, sizeof thread->thread_pointer);
#endif
}

/* Any stop ends epoll_wait() and a few others with EINTR. This has the kernel restart them, as it does sleeps. */
static void restart_wait(const struct frozen_thread *thread)
{
#ifdef __x86_64__
	enum { RESTART_UNLESS_HANDLED = 514 };
	const int64_t call = (int64_t)thread->registers.orig_rax;

	if (call >= 0 && call != SYS_close && (int64_t)thread->registers.rax == -EINTR)
		RAW_SYSCALL(SYS_ptrace, PTRACE_POKEUSER, thread->tid, offsetof(struct user, regs.rax),
			    -RESTART_UNLESS_HANDLED);
#else
	(void)thread;
#endif
}

static bool await_stop(struct frozen_thread *thread)
{
	int status = 0;

	if (RAW_SYSCALL(SYS_wait4, thread->tid, &status, __WALL) < 0 || !WIFSTOPPED(status))
		return false;
	thread->signal = status >> 16 ? 0 : WSTOPSIG(status);
	if (!read_registers(thread))
		return false;
	restart_wait(thread);
	return true;
}

static void stop_listed(struct freezer *freezer)
{
	for (size_t i = freezer->held; i < freezer->listed; i++) {
		struct frozen_thread *const thread = &freezer->threads[i];

		if (RAW_SYSCALL(SYS_ptrace, PTRACE_SEIZE, thread->tid) == 0)
			RAW_SYSCALL(SYS_ptrace, PTRACE_INTERRUPT, thread->tid);
	}

	size_t kept = freezer->held;

	for (size_t i = kept; i < freezer->listed; i++) {
		if (await_stop(&freezer->threads[i])) {
			freezer->is_held[freezer->threads[i].tid] = true;
			freezer->threads[kept++] = freezer->threads[i];
		}
	}
	freezer->held = freezer->listed = kept;
}

static int help(void *arg)
{
	struct freezer *const freezer = arg;

	RAW_SYSCALL(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
	if (RAW_SYSCALL(SYS_getppid) != freezer->pid)
		return 0;
	while (await_turn(freezer, TURN_HELPER, NULL) && !freezer->is_over) {
		stop_listed(freezer);
		give_turn(freezer, TURN_PROGRAM);
	}
	for (size_t i = 0; i < freezer->held; i++)
		RAW_SYSCALL(SYS_ptrace, PTRACE_DETACH, freezer->threads[i].tid, 0, freezer->threads[i].signal);
	return 0;
}

static enum search_state list_running(struct freezer *freezer)
{
	const pid_t self = (pid_t)RAW_SYSCALL(SYS_gettid);
	enum search_state state = SEARCH_NO_PROC; /* or that of another PID namespace, if it does not list us */
	struct task_list *list;

	if (fuw_tasks_list(&list) != 0)
		return state;
	for (pid_t tid = 0; (tid = fuw_tasks_next(list, tid));) {
		if (tid == self)
			state = SEARCH_UNDER_WAY;
		else if (!freezer->is_held[tid] && !fuw_task_has_ended(freezer->pid, tid) &&
			 freezer->listed < MOST_THREADS)
			freezer->threads[freezer->listed++].tid = tid;
	}
	fuw_tasks_free(list);
	return freezer->listed == MOST_THREADS ? SEARCH_THREADS_RUN : state;
}

static bool start_helper(struct freezer *freezer)
{
	/* With no exit signal, the program's SIGCHLD handler and its wait() never see it. */
	freezer->helper = clone(help, freezer->stack + sizeof freezer->stack,
				CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED, freezer);
	if (freezer->helper > 0)
		RAW_SYSCALL(SYS_prctl, PR_SET_PTRACER, freezer->helper);
	return freezer->helper > 0;
}

enum search_state freeze_begin(struct freeze *freeze)
{
	static const struct timespec patience = {PATIENCE_SECONDS, 0};
	struct freezer *const freezer = freeze->freezer = own_map(sizeof *freezer);

	if (!freezer)
		return SEARCH_NO_MEMORY;
	freeze->threads = freezer->threads;
	freezer->pid = (pid_t)RAW_SYSCALL(SYS_getpid);
	/* Threads start others until they are stopped, and one that is ending can be neither stopped nor ignored. */
	for (uint32_t idle_rounds = 0; idle_rounds < 100;) {
		const enum search_state state = list_running(freezer);

		freeze->count = freezer->held;
		if (state != SEARCH_UNDER_WAY || freezer->listed == freezer->held)
			return state;
		if (!freezer->helper && !start_helper(freezer))
			break;
		give_turn(freezer, TURN_HELPER);
		if (!await_turn(freezer, TURN_PROGRAM, &patience)) {
			RAW_SYSCALL(SYS_kill, freezer->helper, SIGKILL);
			break;
		}
		if (freezer->held == freeze->count) {
			idle_rounds++;
			sleep_ns(2 * NS_PER_MS);
		}
	}
	return SEARCH_THREADS_RUN;
}

void freeze_end(struct freeze *freeze)
{
	struct freezer *const freezer = freeze->freezer;

	if (!freezer)
		return;
	if (freezer->helper > 0) {
		freezer->is_over = true;
		give_turn(freezer, TURN_HELPER);
		RAW_SYSCALL(SYS_wait4, freezer->helper, NULL, __WALL);
	}
	raw_unmap(freezer, sizeof *freezer);
}
