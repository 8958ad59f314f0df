#include "sources/proc/watch.h"

#include "core/arch/host.h"
#include "core/base/sleep.h"
#include "sources/proc/read.h"
#include "sources/proc/stop.h"
#include "sources/proc/threads.h"
#include "target/proc.h"
#include "target/registers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The pause after some work, in multiples of its CPU time. */
enum { PAUSE_FACTOR = 8, SEARCH_PAUSE_FACTOR = 50, SHORTEST_SEARCH_PAUSE_NS = 50000000 };

struct watch_entry {
	struct watched_process process;
	char *program; /* where its link `exe` led */
	bool is_open;
	uint64_t last_look;
};

/* A thread that is to be stopped for a sample. */
struct due_stop {
	pid_t pid;
	struct watched_thread *thread;
	uint64_t weight;
};

struct watch {
	struct watch_config config;
	struct recording *recording;
	struct index entry_index;
	RECORDED(struct watch_entry *) entries;
	RECORDED(struct watch_entry *) open;
	uint64_t looks;
	int64_t look_ns; /* the time of the present look's events */
	int64_t next_search_ns;
	RECORDED(struct due_stop) stops;
	struct tracer tracer;
	uint8_t room[STACK_COPY_SIZE];
};

static int64_t cpu_time_ns(void)
{
	struct timespec now = {0};

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

struct watch *watch_create(const struct watch_config *config)
{
	struct watch *watch = allocate(1, sizeof *watch);

	watch->config = *config;
	watch->recording = converter_config(config->converter)->recording;
	return watch;
}

static void close_entry(struct watch_entry *entry)
{
	watched_close(&entry->process);
	free(entry->program);
	*entry = (struct watch_entry){.process = entry->process};
}

void watch_destroy(struct watch *watch)
{
	for (size_t i = 0; i < watch->entries.count; i++) {
		close_entry(watch->entries.at[i]);
		free(watch->entries.at[i]);
	}
	free(watch->entries.at);
	free(watch->open.at);
	free(watch->stops.at);
	index_free(&watch->entry_index);
	free(watch);
}

static void tell(const struct watch *watch, struct event *event)
{
	event->time_ns = (uint64_t)watch->look_ns;
	converter_take(watch->config.converter, event);
}

static void tell_with_name(const struct watch *watch, struct event *event)
{
	char name[32];

	if (read_thread_name(event->pid, event->tid, name, sizeof name) || event->kind == EVENT_EXEC)
		event->name = name;
	tell(watch, event);
	event->name = NULL;
}

static void end_thread(const struct watch *watch, const struct watched_process *process, struct watched_thread *thread)
{
	thread->has_ended = true;
	if (watch->config.tells_threads)
		tell(watch, &(struct event){.kind = EVENT_EXIT, .pid = process->pid, .tid = thread->tid});
}

static bool same_schedule(struct schedule one, struct schedule other)
{
	return one.cpu_ns == other.cpu_ns && one.turns == other.turns;
}

/* What a thread that has moved on left on its stack is not used: that wait keeps only its first frame. */
static void tell_wait(struct watch *watch, const struct watched_process *process, struct watched_thread *thread,
		      const char *call, const struct fuw_snapshot *registers)
{
	struct event event = {.kind = EVENT_WAIT, .pid = process->pid, .tid = thread->tid};
	char again[PROC_LINE_SIZE];

	event.stack = (struct event_stack){.form = STACK_COPY, .copy = *registers};
	copy_stack(thread->tid, &event.stack.copy, watch->room);
	if (thread->schedule.turns)
		thread->is_still = same_schedule(thread->schedule, watched_schedule(process, thread));
	else
		thread->is_still = !watched_system_call(process, thread, again) && strcmp(again, call) == 0;
	if (!thread->is_still)
		event.stack.copy.stack_size = 0;
	/* Threads mostly name themselves when they start. */
	if (watch->config.tells_threads && (thread->is_new || watch->looks % 16 == 0))
		tell_with_name(watch, &event);
	else
		tell(watch, &event);
}

/* Its sample stands for its CPU time since the last. */
static void plan_stop(struct watch *watch, const struct watched_process *process, struct watched_thread *thread)
{
	const uint64_t period = watch->recording->period_ns;
	const uint64_t weight = thread->schedule.turns ? (thread->schedule.cpu_ns - thread->sampled_ns) / period : 1;

	thread->sampled_ns += weight * period;
	if (weight)
		APPEND(watch->stops, (struct due_stop){process->pid, thread, weight});
}

static void look_at_thread(struct watch *watch, const struct watched_process *process, struct watched_thread *thread)
{
	const struct schedule schedule = watched_schedule(process, thread);
	char call[PROC_LINE_SIZE];
	struct fuw_snapshot registers;

	if (thread->is_still && schedule.turns && same_schedule(schedule, thread->schedule))
		return;
	if (watch->config.stops_threads && (thread->is_new || schedule.cpu_ns < thread->sampled_ns)) {
		thread->sampled_ns = schedule.cpu_ns;
		thread->sampled_kernel_ns = read_thread_kernel_ns(process->pid, thread->tid);
	}
	thread->schedule = schedule;
	thread->is_still = false;

	const int error = watched_system_call(process, thread, call);

	if (error == ENOENT || error == ESRCH) {
		end_thread(watch, process, thread);
	} else if (error) {
		recording_note(watch->recording, "some threads of process %d were not sampled: %s; %s", process->pid,
			       strerror(error),
			       error == EMFILE ? "raise the limit on descriptors (ulimit -n)"
					       : "that needs the right to debug it (kernel.yama.ptrace_scope)");
	} else if (*call == 'r') {
		if (watch->config.tells_waits)
			tell(watch, &(struct event){.kind = EVENT_RUN, .pid = process->pid, .tid = thread->tid});
		if (watch->config.stops_threads)
			plan_stop(watch, process, thread);
	} else if (!take_blocked_registers(&registers, host_machine()->elf_machine, call) || !registers.pc) {
		/* It has ended, and is listed until it is waited for. */
		thread->is_still = true;
		if (watch->config.tells_threads)
			tell(watch, &(struct event){.kind = EVENT_EXIT, .pid = process->pid, .tid = thread->tid});
	} else if (watch->config.tells_waits) {
		tell_wait(watch, process, thread, call, &registers);
	} else {
		thread->is_still = true;
	}
}

static void notice_exec(struct watch *watch, struct watch_entry *entry)
{
	const pid_t pid = entry->process.pid;
	char *program = proc_link(pid, "exe");

	/* A file that is deleted gets a mark behind its path. */
	if (program && entry->program && strncmp(program, entry->program, strlen(entry->program)) != 0) {
		tell_with_name(watch, &(struct event){.kind = EVENT_EXEC, .pid = pid, .tid = pid});
		watched_close(&entry->process);
	}
	free(entry->program);
	entry->program = program;
}

/* Gives the CPU time that went into new threads. That is spent once, so it does not lengthen the pause. */
static int64_t look_at_process(struct watch *watch, struct watch_entry *entry)
{
	struct watched_process *process = &entry->process;
	int64_t once_ns = 0;

	if (watch->config.stops_threads)
		notice_exec(watch, entry);

	const int64_t listing_ns = cpu_time_ns();
	const bool exists = watched_list_threads(process);

	if (process->threads.count && process->threads.at[process->threads.count - 1].is_new)
		once_ns = cpu_time_ns() - listing_ns;
	for (size_t i = 0; watch->config.tells_threads && i < process->threads.count; i++)
		if (process->threads.at[i].is_new)
			tell_with_name(watch, &(struct event){.kind = EVENT_FOUND,
							      .pid = process->pid,
							      .tid = process->threads.at[i].tid});
	for (size_t i = 0; i < process->threads.count; i++) {
		struct watched_thread *thread = &process->threads.at[i];
		const int64_t start_ns = thread->is_new ? cpu_time_ns() : 0;

		if (thread->tid == *watch->config.held_thread)
			continue;
		look_at_thread(watch, process, thread);
		once_ns += thread->is_new ? cpu_time_ns() - start_ns : 0;
		thread->is_new = false;
	}
	if (!exists && watch->config.tells_threads)
		tell(watch, &(struct event){.kind = EVENT_EXIT, .pid = process->pid, .tid = process->pid});
	return once_ns;
}

static void search_descendants(struct watch *watch)
{
	const int64_t start_ns = cpu_time_ns();
	struct pid_list family = {0};

	read_family(watch->config.ancestor, &family);

	const int64_t pause_ns = SEARCH_PAUSE_FACTOR * (cpu_time_ns() - start_ns);

	watch->next_search_ns =
		monotonic_ns() + (pause_ns > SHORTEST_SEARCH_PAUSE_NS ? pause_ns : SHORTEST_SEARCH_PAUSE_NS);
	for (size_t i = watch->config.ancestor == getpid(); i < family.pids.count; i++)
		if (!task_has_ended(proc_state(family.pids.at[i], family.pids.at[i])))
			tell_with_name(watch, &(struct event){.kind = EVENT_FOUND,
							      .pid = family.pids.at[i],
							      .tid = family.pids.at[i]});
	free(family.pids.at);
}

/* Keeps an open entry for each of the converter's processes, and for no other. */
static void follow_converter(struct watch *watch)
{
	const pid_t *pids;
	const size_t count = converter_processes(watch->config.converter, &pids);
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		const uint32_t at = index_intern(&watch->entry_index, (uint32_t)pids[i], 0, watch->entries.count);

		if (at == watch->entries.count)
			APPEND(watch->entries, allocate(1, sizeof(struct watch_entry)));

		struct watch_entry *entry = watch->entries.at[at];

		if (!entry->is_open)
			APPEND(watch->open, entry);
		entry->process.pid = pids[i];
		entry->is_open = true;
		entry->last_look = watch->looks;
	}
	for (size_t i = 0; i < watch->open.count; i++)
		if (watch->open.at[i]->last_look == watch->looks)
			watch->open.at[kept++] = watch->open.at[i];
		else
			close_entry(watch->open.at[i]);
	watch->open.count = kept;
}

/*
 * A thread that waits for a CPU mostly does so in a system call, so stops find it there too often. Those get no more
 * than its time in the kernel, and leave the rest to its next stop.
 */
static uint64_t weight_in_kernel(const struct watch *watch, const struct due_stop *due)
{
	struct watched_thread *thread = due->thread;
	const uint64_t period = watch->recording->period_ns, spent = read_thread_kernel_ns(due->pid, thread->tid);
	const uint64_t owed = spent > thread->sampled_kernel_ns ? spent - thread->sampled_kernel_ns : 0;
	const uint64_t most = (owed + period - 1) / period, weight = due->weight < most ? due->weight : most;

	thread->sampled_kernel_ns += weight * period;
	thread->sampled_ns -= (due->weight - weight) * period;
	return weight;
}

static bool stop_next(void *arg)
{
	struct watch *watch = arg;
	const struct due_stop due = watch->stops.at[--watch->stops.count];
	struct event event = {.kind = EVENT_SAMPLE, .pid = due.pid, .tid = due.thread->tid, .weight = due.weight};

	watch->tracer.pid = due.pid;

	const enum pause_result result = sample_by_stop(&watch->tracer, event.tid, &event.stack, watch->room);

	if (result == PAUSE_HELD && event.stack.in_kernel && due.thread->schedule.turns)
		event.weight = weight_in_kernel(watch, &due);
	if (result == PAUSE_HELD && event.weight)
		tell_with_name(watch, &event);
	if (result != PAUSE_HELD && result != PAUSE_GONE && result != PAUSE_STUCK)
		recording_note(watch->recording, "some threads of process %d were not sampled: %s", due.pid,
			       result == PAUSE_TRACED ? "another tracer holds them; detach that first"
			       : result == PAUSE_32_BIT
				       ? "it is a 32-bit program"
				       : "that needs the right to debug it (kernel.yama.ptrace_scope)");
	return watch->stops.count;
}

void watch_forget_waits(struct watch *watch)
{
	for (size_t i = 0; i < watch->open.count; i++)
		for (size_t at = 0; at < watch->open.at[i]->process.threads.count; at++)
			watch->open.at[i]->process.threads.at[at].is_still = false;
}

int64_t watch_look(struct watch *watch)
{
	watch->look_ns = monotonic_ns();
	if (watch->config.stops_threads && watch->look_ns >= watch->next_search_ns)
		search_descendants(watch);

	int64_t start_ns = cpu_time_ns();

	watch->looks++;
	follow_converter(watch);
	for (size_t i = 0; i < watch->open.count; i++)
		start_ns += look_at_process(watch, watch->open.at[i]);
	if (watch->stops.count)
		tracer_run(&watch->tracer, stop_next, watch);
	watch->stops.count = 0;
	return PAUSE_FACTOR * (cpu_time_ns() - start_ns);
}
