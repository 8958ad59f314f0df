/* Each thread is held just long enough to copy the top of its stack, and again only if that copy falls short. */
#include "stack/live.h"

#include "common/memory.h"
#include "common/message.h"
#include "core/arch/host.h"
#include "target/pause.h"
#include "target/proc.h"
#include "target/registers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { RED_ZONE = 128, COPY_BYTES = 128 << 10, MAPPING_REREADS = 8 };

struct live {
	struct survey *survey;
	struct tracer tracer;
	int memory;
	pid_t *tids;
	size_t tid_count, next;
	uint32_t rereads;
	bool has_read_any, has_failed;
	const struct mapping *stack; /* of the thread whose copy is being walked */
	bool copy_fell_short;
	uint8_t copy[COPY_BYTES];
};

static size_t read_memory(void *arg, uint64_t address, void *buffer, size_t size)
{
	const struct live *live = arg;
	const ssize_t got = address <= INT64_MAX ? pread(live->memory, buffer, size, (off_t)address) : 0;

	return got > 0 ? (size_t)got : 0;
}

/* The thread runs again, so of all its memory only code can be trusted. */
static size_t read_beside_copy(void *arg, uint64_t address, void *buffer, size_t size)
{
	struct live *live = arg;
	const struct mapping *mapping = target_mapping_at(&live->survey->target, address);

	if (mapping && mapping->is_code && mapping != live->stack)
		return read_memory(live, address, buffer, size);
	live->copy_fell_short = true;
	return 0;
}

static void copy_stack(struct live *live, struct fuw_snapshot *snapshot)
{
	const uint64_t sp = snapshot_sp(snapshot, live->survey->target.elf_machine);
	const struct mapping *stack = target_mapping_at(&live->survey->target, sp);
	const uint64_t start = stack && sp - stack->start < RED_ZONE ? stack->start : sp - RED_ZONE;

	snapshot->stack = live->copy;
	snapshot->stack_address = start;
	snapshot->stack_size = read_memory(live, start, live->copy,
					   stack && stack->end - start < COPY_BYTES ? stack->end - start : COPY_BYTES);
}

/* A library may have been loaded since the mappings were read. */
static bool reread_mappings(struct live *live)
{
	const struct fuw_trace *trace = &live->survey->trace;

	for (size_t i = 0; i < trace->count && live->rereads < MAPPING_REREADS; i++)
		if (!target_mapping_at(&live->survey->target, (uintptr_t)trace->pcs[i])) {
			live->rereads++;
			return proc_read_mappings(&live->survey->target);
		}
	return false;
}

/* False if the walk needs more than the copy. */
static bool walk_copy(struct live *live, struct fuw_snapshot *snapshot)
{
	const struct target *target = &live->survey->target;

	snapshot->read = read_beside_copy;
	snapshot->read_arg = live;
	do {
		live->stack = target_mapping_at(target, snapshot_sp(snapshot, target->elf_machine));
		live->copy_fell_short = false;
		survey_walk(live->survey, snapshot);
	} while (survey_derive_rules(live->survey) || reread_mappings(live));
	return !live->copy_fell_short || live->survey->trace.stop == FUW_STOP_COMPLETE;
}

static void walk_in_place(struct live *live, struct fuw_snapshot *snapshot)
{
	snapshot->read = read_memory;
	snapshot->read_arg = live;
	survey_walk(live->survey, snapshot);
}

/* The stack holds only if the thread was blocked in the same place before and after the walk. */
static bool walk_blocked(struct live *live, pid_t tid)
{
	const uint16_t machine = live->survey->target.elf_machine;
	struct fuw_snapshot before, after;

	if (!proc_blocked_registers(tid, machine, &before))
		return false;
	do
		walk_in_place(live, &before);
	while (survey_derive_rules(live->survey));
	return proc_blocked_registers(tid, machine, &after) && before.pc == after.pc &&
	       memcmp(before.registers, after.registers, sizeof before.registers) == 0;
}

static enum pause_result walk_paused(struct live *live, pid_t tid)
{
	struct fuw_snapshot snapshot;
	const enum pause_result result = tracer_pause(&live->tracer, tid, &snapshot);

	if (result != PAUSE_HELD)
		return result;
	copy_stack(live, &snapshot);
	tracer_resume(&live->tracer);
	if (walk_copy(live, &snapshot))
		return result;
	/* If it cannot be held again, the frames so far stand. */
	while (tracer_pause(&live->tracer, tid, &snapshot) == PAUSE_HELD) {
		walk_in_place(live, &snapshot);
		tracer_resume(&live->tracer);
		if (!survey_derive_rules(live->survey) && !reread_mappings(live))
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
	struct thread tracer = {.tid = owner > 0 ? (pid_t)owner : live->tracer.other_tracer};

	proc_describe(tracer.tid, &tracer);
	message("process %d is already traced by process %d (%s); detach that first", pid, tracer.tid, tracer.name);
	return false;
}

static void add_unstopped(struct live *live, struct thread *thread, enum pause_result result)
{
	const bool has_stack = result != PAUSE_32_BIT && walk_blocked(live, thread->tid);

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
	struct thread thread = {.tid = live->tids[live->next++]};
	const enum pause_result result =
		task_has_ended(proc_describe(survey->pid, &thread)) ? PAUSE_GONE : walk_paused(live, thread.tid);

	if (result == PAUSE_HELD) {
		survey_add(survey, &thread, true);
	} else if (result == PAUSE_GONE) {
		/* The main thread stays listed while others run. */
		thread.state = "exited";
		if (thread.tid == survey->pid)
			survey_add(survey, &thread, false);
	} else if (result == PAUSE_STUCK || live->has_read_any) {
		add_unstopped(live, &thread, result);
	} else {
		live->has_failed = !refuse(live, result);
	}
	live->has_read_any |= result != PAUSE_GONE;
	return !live->has_failed && live->next < live->tid_count;
}

/* Through any thread that is alive. */
static bool open_memory(struct live *live)
{
	struct target *target = &live->survey->target;
	const pid_t pid = live->survey->pid;

	for (size_t i = 0; i < live->tid_count; i++) {
		struct thread thread = {.tid = live->tids[i]};
		char *path = format_string("/proc/%d/mem", thread.tid);

		live->memory = open(path, O_RDONLY | O_CLOEXEC);

		const bool is_denied = live->memory < 0 && (errno == EACCES || errno == EPERM);
		const struct task_state state = proc_describe(pid, &thread);

		free(path);
		target->proc_id = thread.tid;
		if (live->memory >= 0 && proc_read_mappings(target))
			return !proc_runs_32_bit_program(thread.tid) || refuse_32_bit(pid);
		if (state.is_kernel_thread) {
			message("process %d is a kernel thread, and has no user stack; see /proc/%d/stack", pid, pid);
			return false;
		}
		if (is_denied && !task_has_ended(state))
			return refuse_denied(pid);
		if (live->memory >= 0)
			close(live->memory);
		live->memory = -1;
	}
	return refuse_ended(pid);
}

static bool take_threads(struct live *live, const struct search *search)
{
	struct survey *survey = live->survey;

	survey->target =
		(struct target){.elf_machine = host_machine()->elf_machine, .read = read_memory, .read_arg = live};
	if (!open_memory(live))
		return false;
	survey->program = proc_link(survey->target.proc_id, "exe");
	survey_start(survey, search);
	return tracer_run(&live->tracer, take_next_thread, live) && !live->has_failed &&
	       (live->has_read_any || refuse_ended(survey->pid));
}

bool survey_process(struct survey *survey, pid_t id, const struct search *search)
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
	live->memory = -1;
	live->tracer.pid = survey->pid = (pid_t)pid;
	live->tids = proc_list_threads(survey->pid, &live->tid_count);

	const bool ok = take_threads(live, search);

	if (live->memory >= 0)
		close(live->memory);
	free(live->tids);
	free(live);
	return ok;
}
