/* A process cannot ptrace() itself, so a second process that shares its memory does, and lets go by ending. */
#include "preload/heap/search/freeze.h"

#include "core/arch/syscall.h"
#include "core/base/sleep.h"
#include "self/threads/tasks.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

enum { TID_LIMIT = 1 << 22, PATIENCE_SECONDS = 20, IDLE_ROUNDS = 100 };

enum turn { TURN_PROGRAM, TURN_HOLDER };

/* Only a process with several threads needs it. */
struct holder_room {
	_Alignas(16) char stack[32768];
	uint8_t held_tids[TID_LIMIT / 8];
};

struct freezer {
	struct memory_view *memory;
	struct holder_room *room;
	_Atomic uint32_t turn;
	pid_t pid, holder;
	size_t held, listed; /* the threads from `held` on are yet to be stopped */
	size_t room_count;   /* of threads */
	bool is_over;
	struct stopped_thread *threads;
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

static bool await_stop(struct stopped_thread *thread)
{
	int status = 0;

	if (RAW_SYSCALL(SYS_wait4, thread->tid, &status, __WALL) < 0 || !WIFSTOPPED(status))
		return false;
	thread->signal = status >> 16 ? 0 : WSTOPSIG(status);
	return stopped_thread_read(thread);
}

static bool is_held(const struct freezer *freezer, pid_t tid)
{
	return freezer->room && freezer->room->held_tids[tid / 8] >> tid % 8 & 1;
}

static void toggle_held(struct freezer *freezer, pid_t tid)
{
	freezer->room->held_tids[tid / 8] ^= (uint8_t)(1U << tid % 8);
}

static void stop_listed(struct freezer *freezer)
{
	for (size_t i = freezer->held; i < freezer->listed; i++) {
		struct stopped_thread *const thread = &freezer->threads[i];

		if (RAW_SYSCALL(SYS_ptrace, PTRACE_SEIZE, thread->tid) == 0)
			RAW_SYSCALL(SYS_ptrace, PTRACE_INTERRUPT, thread->tid);
	}

	size_t kept = freezer->held;

	for (size_t i = kept; i < freezer->listed; i++) {
		if (await_stop(&freezer->threads[i])) {
			toggle_held(freezer, freezer->threads[i].tid);
			freezer->threads[kept++] = freezer->threads[i];
		}
	}
	freezer->held = freezer->listed = kept;
}

static int hold(void *arg)
{
	struct freezer *const freezer = arg;

	RAW_SYSCALL(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
	if (RAW_SYSCALL(SYS_getppid) != freezer->pid)
		return 0;
	while (await_turn(freezer, TURN_HOLDER, NULL) && !freezer->is_over) {
		stop_listed(freezer);
		give_turn(freezer, TURN_PROGRAM);
	}
	for (size_t i = 1; i < freezer->held; i++)
		RAW_SYSCALL(SYS_ptrace, PTRACE_DETACH, freezer->threads[i].tid, 0, freezer->threads[i].signal);
	return 0;
}

static void add_to_list(struct freezer *freezer, pid_t tid)
{
	if (freezer->listed == freezer->room_count) {
		struct stopped_thread *const room =
			memory_grow(freezer->memory, freezer->threads, freezer->listed, sizeof *room);

		if (!room)
			return;
		freezer->threads = room;
		freezer->room_count++;
	}

	void *const vectors = memory_scratch(freezer->memory, VECTOR_BYTES);

	if (vectors)
		freezer->threads[freezer->listed++] = (struct stopped_thread){.tid = tid, .vectors = vectors};
}

/* The ids in the /proc of another PID namespace are of no use to us, but their number is. */
static void list_running(struct freezer *freezer)
{
	const pid_t self = (pid_t)RAW_SYSCALL(SYS_gettid);
	struct task_list *list;
	const int error = fuw_tasks_list(&list);
	size_t count = 0;
	bool lists_us = false;

	if (error) {
		memory_fail(freezer->memory, error == -ENOMEM	? SEARCH_NO_MEMORY
					     : error == -EMFILE ? SEARCH_NO_DESCRIPTOR
								: SEARCH_NO_PROC);
		return;
	}
	for (pid_t tid = 0; (tid = fuw_tasks_next(list, tid)); count++) {
		lists_us |= tid == self;
		if (tid != self && !is_held(freezer, tid) && !fuw_task_has_ended(freezer->pid, tid))
			add_to_list(freezer, tid);
	}
	fuw_tasks_free(list);
	if (!lists_us && count > 1)
		memory_fail(freezer->memory, SEARCH_NO_PROC);
}

static bool start_holder(struct freezer *freezer)
{
	if (!freezer->room && !(freezer->room = memory_scratch(freezer->memory, sizeof *freezer->room)))
		return false;
	/* With no exit signal, the program's SIGCHLD handler and its wait() never see it. */
	freezer->holder = clone(hold, freezer->room->stack + sizeof freezer->room->stack,
				CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED, freezer);
	if (freezer->holder > 0)
		RAW_SYSCALL(SYS_prctl, PR_SET_PTRACER, freezer->holder);
	return freezer->holder > 0;
}

struct freezer *freezer_create(struct memory_view *memory, const struct stopped_thread *own)
{
	struct freezer *const freezer = memory_scratch(memory, sizeof *freezer);

	if (!freezer)
		return NULL;
	freezer->memory = memory;
	freezer->pid = (pid_t)RAW_SYSCALL(SYS_getpid);
	add_to_list(freezer, 0);
	if (!freezer->listed)
		return NULL;
	freezer->threads[0] = *own;
	freezer->held = 1;
	return freezer;
}

/* Threads start others until they are stopped, and one that is ending can be neither stopped nor ignored. */
static bool stop_all(struct freezer *freezer)
{
	static const struct timespec patience = {PATIENCE_SECONDS, 0};

	for (uint32_t idle_rounds = 0; idle_rounds < IDLE_ROUNDS;) {
		const size_t held = freezer->held;

		list_running(freezer);
		if (memory_has_failed(freezer->memory) || freezer->listed == held)
			return true;
		if (!freezer->holder && !start_holder(freezer))
			break;
		give_turn(freezer, TURN_HOLDER);
		if (!await_turn(freezer, TURN_PROGRAM, &patience)) {
			RAW_SYSCALL(SYS_kill, freezer->holder, SIGKILL);
			break;
		}
		if (freezer->held == held) {
			idle_rounds++;
			sleep_ns(2 * NS_PER_MS);
		}
	}
	return false;
}

const struct stopped_thread *freeze_begin(struct freezer *freezer, size_t *count)
{
	if (!stop_all(freezer))
		memory_fail(freezer->memory,
			    RAW_SYSCALL(SYS_prctl, PR_GET_DUMPABLE) == 1 ? SEARCH_THREADS_RUN : SEARCH_NOT_DUMPABLE);
	*count = freezer->held;
	return freezer->threads;
}

void freeze_end(struct freezer *freezer)
{
	if (freezer->holder > 0) {
		freezer->is_over = true;
		give_turn(freezer, TURN_HOLDER);
		RAW_SYSCALL(SYS_wait4, freezer->holder, NULL, __WALL);
	}
	for (size_t i = 1; i < freezer->held; i++)
		toggle_held(freezer, freezer->threads[i].tid);
	freezer->held = freezer->listed = 1;
	freezer->holder = 0;
	freezer->is_over = false;
	freezer->turn = TURN_PROGRAM;
}
