/* Each thread is held just long enough to copy the top of its stack, and again only if that copy falls short. */
#include "stack/live.h"

#include "common/memory.h"
#include "common/message.h"
#include "core/arch/host.h"
#include "stack/mutex.h"
#include "target/pause.h"
#include "target/proc.h"
#include "target/registers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RED_ZONE = 128, COPY_BYTES = 128 << 10 };

struct live {
	struct survey *survey;
	struct tracer tracer;
	pid_t *tids;
	size_t tid_count, next;
	bool has_read_any, has_failed, has_missed_any;
	struct mutex_wait wait; /* of the thread that was walked last */
	uint8_t copy[COPY_BYTES];
};

static void copy_stack(struct live *live, struct fuw_snapshot *snapshot)
{
	struct target *target = live->survey->target;
	const uint64_t sp = snapshot_sp(snapshot, host_machine()->elf_machine);
	const struct mapping *stack = target_mapping_at(target, sp);
	const uint64_t start = stack && sp - stack->start < RED_ZONE ? stack->start : sp - RED_ZONE;

	snapshot->stack = live->copy;
	snapshot->stack_address = start;
	snapshot->stack_size = target_read(target, start, live->copy,
					   stack && stack->end - start < COPY_BYTES ? stack->end - start : COPY_BYTES);
}

static void read_in_place(const struct live *live, struct fuw_snapshot *snapshot)
{
	snapshot->read = target_read;
	snapshot->read_arg = live->survey->target;
}

/* The stack holds only if the thread was blocked in the same place before and after the walk. */
static bool walk_blocked(struct live *live, pid_t tid)
{
	const uint16_t machine = host_machine()->elf_machine;
	struct fuw_snapshot before, after;

	if (!proc_blocked_registers(tid, machine, &before))
		return false;
	read_in_place(live, &before);
	survey_walk(live->survey, &before);
	return proc_blocked_registers(tid, machine, &after) && before.pc == after.pc &&
	       memcmp(before.registers, after.registers, sizeof before.registers) == 0;
}

static enum pause_result walk_paused(struct live *live, pid_t tid)
{
	struct survey *survey = live->survey;
	struct fuw_snapshot snapshot;
	const enum pause_result result = tracer_pause(&live->tracer, tid, &snapshot);

	if (result != PAUSE_HELD)
		return result;
	copy_stack(live, &snapshot);
	tracer_resume(&live->tracer);
	survey_walk(survey, &snapshot);
	live->wait = mutex_wait_of(survey, host_machine()->elf_machine, &snapshot, live->tracer.held_syscall);
	if (survey->trace.stop == FUW_STOP_COMPLETE)
		return result;
	/* If it cannot be held again, the frames so far stand. */
	while (tracer_pause(&live->tracer, tid, &snapshot) == PAUSE_HELD) {
		read_in_place(live, &snapshot);
		target_walk(survey->target, &snapshot, &survey->trace);
		tracer_resume(&live->tracer);
		if (!target_find_rules(survey->target, &survey->trace, WAIT_FOR_TABLE))
			break;
	}
	return result;
}

static bool refuse_denied(pid_t pid)
{
	const int scope = proc_ptrace_scope();
	char setting[32] = "not in force here";

	if (scope >= 0)
		snprintf(setting, sizeof setting, "now %d", scope);
	message("no permission to trace process %d; run as root or with CAP_SYS_PTRACE, or as its owner with "
		"/proc/sys/kernel/yama/ptrace_scope at 0 (%s)",
		pid, setting);
	return false;
}

static bool refuse_32_bit(pid_t pid)
{
	message("process %d is a 32-bit program, and only 64-bit ones can be walked; use gdb or eu-stack", pid);
	return false;
}

static bool refuse_ended(pid_t pid)
{
	message("process %d has exited, so it has no stacks; if it left a core file, give that with --core", pid);
	return false;
}

static bool refuse(const struct live *live, enum pause_result result)
{
	const pid_t pid = live->survey->pid;

	if (result != PAUSE_TRACED)
		return result == PAUSE_DENIED ? refuse_denied(pid) : refuse_32_bit(pid);

	const int64_t owner = proc_status_number(live->tracer.other_tracer, "Tgid:");
	struct task tracer = {.tid = owner > 0 ? (pid_t)owner : live->tracer.other_tracer};

	proc_describe(tracer.tid, &tracer);
	message("process %d is already traced by process %d (%s); detach that first", pid, tracer.tid, tracer.name);
	return false;
}

static void add_unstopped(struct live *live, struct surveyed_thread *thread, enum pause_result result)
{
	const bool has_stack = result != PAUSE_32_BIT && walk_blocked(live, thread->is.tid);

	thread->problem = result == PAUSE_STUCK	   ? "cannot-be-stopped"
			  : result == PAUSE_TRACED ? "already-traced"
			  : result == PAUSE_DENIED ? "no-permission"
						   : "32-bit-code";
	survey_add(live->survey, thread, has_stack);
}

static bool take_next_thread(void *arg)
{
	struct live *live = arg;
	struct survey *survey = live->survey;
	struct surveyed_thread thread = {.is.tid = live->tids[live->next++]};

	if (thread.is.tid == survey->left_out) {
		live->has_read_any = true;
		return live->next < live->tid_count;
	}

	const enum pause_result result =
		task_has_ended(proc_describe(survey->pid, &thread.is)) ? PAUSE_GONE : walk_paused(live, thread.is.tid);

	if (result == PAUSE_HELD) {
		thread.wait = live->wait;
		survey_add(survey, &thread, true);
	} else if (result == PAUSE_GONE) {
		/* The main thread stays listed while others run. */
		thread.is.state = "exited";
		if (thread.is.tid == survey->pid)
			survey_add(survey, &thread, false);
	} else if (result == PAUSE_STUCK || live->has_read_any) {
		add_unstopped(live, &thread, result);
	} else {
		live->has_failed = !refuse(live, result);
	}
	live->has_missed_any |= result != PAUSE_HELD || survey->trace.stop != FUW_STOP_COMPLETE;
	live->has_read_any |= result != PAUSE_GONE;
	return !live->has_failed && live->next < live->tid_count;
}

/* A thread through which the process's memory can be read, or 0 after a message. */
static pid_t find_readable_thread(const struct live *live)
{
	const pid_t pid = live->survey->pid;

	for (size_t i = 0; i < live->tid_count; i++) {
		struct task thread = {.tid = live->tids[i]};
		char *path = format_string("/proc/%d/mem", thread.tid);
		const int memory = open(path, O_RDONLY | O_CLOEXEC);
		const bool is_denied = memory < 0 && (errno == EACCES || errno == EPERM);
		const struct task_state state = proc_describe(pid, &thread);

		free(path);
		if (memory >= 0)
			close(memory);
		if (state.is_kernel_thread) {
			message("process %d is a kernel thread, and has no user stack; see /proc/%d/stack", pid, pid);
			return 0;
		}
		if (task_has_ended(state))
			continue;
		if (is_denied)
			return refuse_denied(pid);
		if (memory >= 0)
			return proc_runs_32_bit_program(thread.tid) ? refuse_32_bit(pid) : thread.tid;
	}
	return refuse_ended(pid);
}

static void warn_if_ended(const struct live *live)
{
	struct survey *survey = live->survey;

	survey->is_cut_short =
		live->has_missed_any && (proc_is_ending(survey->pid) || target_has_ended(survey->target));
	if (survey->is_cut_short)
		message("warning: process %d ended, or ran another program, while it was read, so threads and frames may "
			"be missing; if it left a core file, give that with --core",
			survey->pid);
}

static bool take_threads(struct live *live, struct catalog *catalog)
{
	struct survey *survey = live->survey;
	const pid_t readable = find_readable_thread(live);

	if (!readable)
		return false;
	survey_start(survey, target_open_process(catalog, survey->pid));
	if (!target_read_mappings(survey->target))
		return refuse_ended(survey->pid);
	survey->program = proc_link(readable, "exe");
	if (!tracer_run(&live->tracer, take_next_thread, live) || live->has_failed ||
	    (!live->has_read_any && !refuse_ended(survey->pid)))
		return false;
	warn_if_ended(live);
	survey_finish(survey);
	return true;
}

bool survey_process(struct survey *survey, pid_t id, struct catalog *catalog)
{
	const int64_t pid = proc_status_number(id, "Tgid:");

	if (pid == -EACCES || pid == -EPERM)
		return refuse_denied(id);
	if (pid <= 0) {
		message(access("/proc/self", F_OK) == 0 ? "no such process: %d; check the id with ps"
							: "cannot look for process %d; mount /proc",
			id);
		return false;
	}
	if (pid == getpid()) {
		message("process %d is this command itself; name another", id);
		return false;
	}

	struct live *live = allocate(1, sizeof *live);

	/* Takes the buffer's page faults now, while no thread waits. */
	memset(live->copy, 1, sizeof live->copy);
	live->survey = survey;
	live->tracer.pid = survey->pid = (pid_t)pid;
	live->tids = proc_list_threads(survey->pid, &live->tid_count);

	const bool ok = take_threads(live, catalog);

	free(live->tids);
	free(live);
	return ok;
}
