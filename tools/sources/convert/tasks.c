#include "sources/convert/tasks.h"

#include "core/base/sleep.h"
#include "sources/proc/read.h"
#include "target/frames.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void close_target(struct sampled_process *process)
{
	if (process->target)
		target_close(process->target);
	process->target = NULL;
}

void tasks_free(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->processes.count; i++) {
		close_target(tasks->processes.at[i]);
		free(tasks->processes.at[i]);
	}
	for (size_t i = 0; i < tasks->threads.count; i++)
		free(tasks->threads.at[i]);
	free(tasks->processes.at);
	free(tasks->threads.at);
	free(tasks->live.at);
	index_free(&tasks->process_index);
	index_free(&tasks->thread_index);
}

/* A new one has no program, which its record of UINT32_MAX says. */
static struct sampled_process *process_for(struct tasks *tasks, pid_t pid)
{
	const uint32_t at = index_intern(&tasks->process_index, (uint32_t)pid, 0, tasks->processes.count);

	if (at == tasks->processes.count) {
		struct sampled_process *process = allocate(1, sizeof *process);

		*process = (struct sampled_process){.pid = pid, .record = UINT32_MAX};
		APPEND(tasks->processes, process);
	}
	return tasks->processes.at[at];
}

/* By both ids, since a helper in another pid namespace tells thread ids of its own. */
static struct sampled_thread *thread_for(struct tasks *tasks, pid_t pid, pid_t tid)
{
	const uint32_t at = index_intern(&tasks->thread_index, (uint32_t)tid, (uint32_t)pid, tasks->threads.count);

	if (at == tasks->threads.count)
		APPEND(tasks->threads, allocate(1, sizeof(struct sampled_thread)));
	return tasks->threads.at[at];
}

static void set_command(struct tasks *tasks, const struct sampled_process *process, const char *command)
{
	const uint32_t string = recording_string(tasks->config->recording, command);

	tasks->config->recording->processes.at[process->record].command = string;
}

/* For a program whose source has not told its command line. A process with another name has called exec again. */
static void read_command(struct tasks *tasks, struct sampled_process *process)
{
	char command[PATH_MAX], name[TASK_NAME_SIZE];

	if (!*process->unread_name || !read_command_line(process->pid, command, sizeof command))
		return;
	if (read_thread_name(process->pid, process->pid, name, sizeof name) && strcmp(name, process->unread_name) == 0)
		set_command(tasks, process, command);
	*process->unread_name = '\0';
}

static void begin_record(struct tasks *tasks, struct sampled_process *process, uint32_t record, uint64_t time_ns)
{
	close_target(process);
	if (!process->is_listed)
		APPEND(tasks->live, process->pid);
	*process = (struct sampled_process){.pid = process->pid,
					    .record = record,
					    .earlier_record = process->record == UINT32_MAX ? record : process->record,
					    .began_ns = time_ns,
					    .is_live = true,
					    .is_listed = true};
}

static void begin_program(struct tasks *tasks, struct sampled_process *process, const char *command, uint64_t time_ns)
{
	begin_record(tasks, process, recording_add_process(tasks->config->recording, (uint32_t)process->pid, command),
		     time_ns);
}

void tasks_rename(struct tasks *tasks, struct sampled_thread *thread, const char *name)
{
	struct recording *recording = tasks->config->recording;

	if (!name || strncmp(name, thread->name, sizeof thread->name - 1) == 0)
		return;
	snprintf(thread->name, sizeof thread->name, "%s", name);
	if (thread->record)
		recording_thread(recording, thread->program, (uint32_t)thread->tid, thread->name);
	if (thread->tid == thread->process->pid && !recording->processes.at[thread->program].command)
		set_command(tasks, thread->process, thread->name);
}

static struct sampled_thread *begin_thread(struct tasks *tasks, struct sampled_process *process, pid_t tid,
					   const char *name)
{
	struct sampled_thread *thread = thread_for(tasks, process->pid, tid);

	if (!thread->process || !thread_is_live(thread)) {
		*thread = (struct sampled_thread){
			.tid = tid, .process = process, .program = process->record, .is_live = true};
		process->thread_count++;
	}
	tasks_rename(tasks, thread, name);
	return thread;
}

struct sampled_thread *tasks_known_thread(struct tasks *tasks, const struct event *event)
{
	struct sampled_thread *thread = thread_for(tasks, event->pid, event->tid);

	return thread->process ? thread : NULL;
}

struct sampled_thread *tasks_thread(struct tasks *tasks, const struct event *event)
{
	struct sampled_thread *thread = tasks_known_thread(tasks, event);

	if (thread)
		return thread;

	struct sampled_process *process = process_for(tasks, event->pid);

	if (process->record == UINT32_MAX)
		begin_program(tasks, process, "", 0);
	return begin_thread(tasks, process, event->tid, NULL);
}

struct target *tasks_target(struct tasks *tasks, struct sampled_process *process)
{
	struct catalog *catalog = tasks->config->catalog;

	if (!process->target && process->is_live)
		process->target = tasks->config->is_live ? target_open_process(catalog, process->pid)
							 : target_open_dump(catalog, process->pid, NULL, NULL);
	return process->target;
}

/* The module of the executable, which the kernel maps first. */
static void note_program_file(struct tasks *tasks, struct sampled_process *process, uint64_t code_address)
{
	uint64_t bias;
	struct module_file *file = target_module_at(process->target, code_address, &bias);
	const uint32_t module = file ? module_file_record(file) : 0;

	tasks->config->recording->processes.at[process->record].program = module;
	process->has_program_file = true;
}

void tasks_found(struct tasks *tasks, const struct event *event)
{
	struct sampled_process *process = process_for(tasks, event->pid);

	if (!process->is_live) {
		char command[PATH_MAX];

		read_command_line(event->pid, command, sizeof command);
		begin_program(tasks, process, command, event->time_ns);

		const uint64_t entry = read_entry_point(event->pid);

		if (target_read_mappings(tasks_target(tasks, process)) && entry)
			note_program_file(tasks, process, entry);
		process->has_program_file = true;
	}
	begin_thread(tasks, process, event->tid, event->name);
}

static void fork_process(struct tasks *tasks, struct sampled_process *child, const struct event *event)
{
	struct recording *recording = tasks->config->recording;
	struct sampled_process *parent = process_for(tasks, event->parent_pid);

	begin_program(tasks, child, "", event->time_ns);
	if (parent == child || !parent->is_live)
		return;
	read_command(tasks, parent);
	recording->processes.at[child->record].command = recording->processes.at[parent->record].command;
	recording->processes.at[child->record].program = recording->processes.at[parent->record].program;
	child->has_program_file = true;
	child->target = parent->target ? target_fork(parent->target, child->pid) : NULL;
}

void tasks_fork(struct tasks *tasks, const struct event *event)
{
	struct sampled_process *process = process_for(tasks, event->pid);
	const struct sampled_thread *parent = thread_for(tasks, event->parent_pid, event->parent_tid);
	const bool was_found_since = process->is_live && process->began_ns >= event->time_ns;
	char name[TASK_NAME_SIZE];

	memcpy(name, parent->name, sizeof name);
	if (!process->is_live || (event->pid == event->tid && !was_found_since))
		fork_process(tasks, process, event);

	struct sampled_thread *thread = begin_thread(tasks, process, event->tid, NULL);

	if (!*thread->name)
		tasks_rename(tasks, thread, name);
}

void tasks_exec(struct tasks *tasks, const struct event *event)
{
	struct sampled_process *process = process_for(tasks, event->pid);

	begin_program(tasks, process, event->name, event->time_ns);
	begin_thread(tasks, process, event->tid, event->name);
	if (tasks->config->is_live)
		snprintf(process->unread_name, sizeof process->unread_name, "%s", event->name);
}

void tasks_adopt(struct tasks *tasks, pid_t pid, uint32_t record)
{
	struct sampled_process *process = process_for(tasks, pid);
	char name[TASK_NAME_SIZE];

	read_thread_name(pid, pid, name, sizeof name);
	begin_record(tasks, process, record, (uint64_t)monotonic_ns());
	begin_thread(tasks, process, pid, name);
}

void tasks_map(struct tasks *tasks, const struct event *event)
{
	struct sampled_process *process = tasks_thread(tasks, event)->process;
	const struct mapping *mapping = &event->mapping;

	if (!tasks_target(tasks, process))
		return;
	if (event->name) {
		set_command(tasks, process, event->name);
		*process->unread_name = '\0';
	}
	if (tasks->config->has_monotonic_times)
		target_set_time(process->target, event->time_ns);
	target_map(process->target, mapping);
	if (!process->has_program_file && mapping->is_code && mapping->path[0] == '/' && mapping->path[1] != '/')
		note_program_file(tasks, process, mapping->start + (mapping->end - mapping->start) / 2);
}

void tasks_exit(struct sampled_thread *thread)
{
	struct sampled_process *process = thread->process;

	if (!thread_is_live(thread))
		return;
	thread->is_live = false;
	if (--process->thread_count)
		return;
	process->is_live = false;
	close_target(process);
}

uint32_t tasks_thread_record(struct tasks *tasks, struct sampled_thread *thread)
{
	struct recording *recording = tasks->config->recording;

	if (!thread->record) {
		read_command(tasks, thread->process);
		thread->record = recording_thread(recording, thread->program, (uint32_t)thread->tid, thread->name);
	}
	return thread->record;
}

void tasks_list_live(struct tasks *tasks)
{
	size_t kept = 0;

	for (size_t i = 0; i < tasks->live.count; i++) {
		struct sampled_process *process = process_for(tasks, tasks->live.at[i]);

		process->is_listed = process->is_live;
		if (process->is_live)
			tasks->live.at[kept++] = process->pid;
	}
	tasks->live.count = kept;
}
