/* The converter's view of processes and threads: which program each runs, and what each is called. */
#ifndef FUW_SOURCES_CONVERT_TASKS_H
#define FUW_SOURCES_CONVERT_TASKS_H

#include "sources/convert/converter.h"

enum { TASK_NAME_SIZE = 16 };

/* A process id. A later process with that id takes its place. */
struct sampled_process {
	pid_t pid;
	uint32_t record, earlier_record; /* of its program, and of the one before its last exec */
	uint64_t began_ns;		 /* when that program began, or was found */
	struct target *target;		 /* NULL until it is needed, and after the end */
	size_t thread_count;
	bool is_live, is_listed;
	bool has_program_file;
	char unread_name[TASK_NAME_SIZE]; /* not empty while its command line is still to be read */
	int64_t mappings_read_ns, mappings_cost_ns, mappings_took_ns;
};

enum thread_activity { ACTIVITY_UNKNOWN, ACTIVITY_RUNNING, ACTIVITY_WAITING };

struct sampled_thread {
	pid_t tid;
	struct sampled_process *process;
	uint32_t program; /* the process's record when it began: exec ends all threads but one */
	uint32_t record;  /* 0 until it has a sample */
	bool is_live;
	char name[TASK_NAME_SIZE];
	enum thread_activity activity;
	uint64_t since_ns;
	struct sample_event wait;
	int64_t unsampled; /* periods in which it ran, less those that have a sample */
};

struct tasks {
	const struct converter_config *config;
	RECORDED(struct sampled_process *) processes;
	RECORDED(struct sampled_thread *) threads;
	RECORDED(pid_t) live;
	struct index process_index, thread_index;
};

void tasks_free(struct tasks *tasks);

/* The event's thread, which begins now if it is new. One that has ended stays so. */
struct sampled_thread *tasks_thread(struct tasks *tasks, const struct event *event);

/* NULL for a thread that no event has named. */
struct sampled_thread *tasks_known_thread(struct tasks *tasks, const struct event *event);

static inline bool thread_is_live(const struct sampled_thread *thread)
{
	return thread->is_live && thread->program == thread->process->record;
}

/* For the events of those names. Exec comes after the thread's exit. */
void tasks_found(struct tasks *tasks, const struct event *event);
void tasks_fork(struct tasks *tasks, const struct event *event);
void tasks_exec(struct tasks *tasks, const struct event *event);
void tasks_adopt(struct tasks *tasks, pid_t pid, uint32_t record);
void tasks_map(struct tasks *tasks, const struct event *event);
void tasks_exit(struct sampled_thread *thread);
void tasks_rename(struct tasks *tasks, struct sampled_thread *thread, const char *name);

/* NULL once the process has ended. */
struct target *tasks_target(struct tasks *tasks, struct sampled_process *process);

/* Adds the thread to the recording, unless it is there. */
uint32_t tasks_thread_record(struct tasks *tasks, struct sampled_thread *thread);

/* Brings tasks->live up to date. */
void tasks_list_live(struct tasks *tasks);

#endif
