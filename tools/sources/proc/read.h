/* What the sources read in /proc, besides what a target does. */
#ifndef FUW_SOURCES_PROC_READ_H
#define FUW_SOURCES_PROC_READ_H

#include "recording/recording.h"

#include <sys/types.h>

/* Each gives false, and an empty text, when there is nothing to read. */
bool read_command_line(pid_t pid, char *text, size_t room);
bool read_thread_name(pid_t pid, pid_t tid, char *text, size_t room);

/* Where the program starts, or 0. */
uint64_t read_entry_point(pid_t pid);

struct process_status {
	pid_t parent;
	bool has_ended, is_kernel_thread;
	uint64_t user_ns, kernel_ns; /* with those of the children that it has waited for */
	uint64_t birth;		     /* tells it from a later process with its id */
};

struct process_status read_process_status(pid_t pid);

/* In steps of about 10 ms, and 0 for a thread that is gone. */
uint64_t read_thread_kernel_ns(pid_t pid, pid_t tid);

struct pid_list {
	RECORDED(pid_t) pids;
};

/* Replaces the list by the process and its descendants, parents first. This process is left out. */
void read_family(pid_t pid, struct pid_list *family);

#endif
