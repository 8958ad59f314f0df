/* The threads of one process, as /proc shows them. Reading that does not disturb them. */
#ifndef FUW_SOURCES_PROC_THREADS_H
#define FUW_SOURCES_PROC_THREADS_H

#include "recording/recording.h"

#include <dirent.h>
#include <sys/types.h>

enum { PROC_LINE_SIZE = 192 };

/* While these stand still, so does the thread's stack. Both are 0 where the kernel keeps no such statistics. */
struct schedule {
	uint64_t cpu_ns, turns;
};

struct watched_thread {
	pid_t tid;
	int schedule_fd; /* negative when descriptors are short: then each read opens the file */
	struct schedule schedule;
	bool is_new, has_ended;
	bool is_still;		    /* its present wait has been told */
	uint64_t sampled_ns;	    /* of its CPU time */
	uint64_t sampled_kernel_ns; /* likewise */
};

/* Zero it, and set the pid. */
struct watched_process {
	pid_t pid;
	nlink_t listed_links; /* of its folder of threads, when that was read: two more than the threads */
	RECORDED(struct watched_thread) threads;
};

/* Drops the threads that are marked as ended, and adds new ones. False once the process is gone. */
bool watched_list_threads(struct watched_process *process);
void watched_close(struct watched_process *process);

struct schedule watched_schedule(const struct watched_process *process, const struct watched_thread *thread);

/* Reads the thread's line of /proc/TID/syscall. Gives 0 or an errno value. */
int watched_system_call(const struct watched_process *process, const struct watched_thread *thread,
			char line[PROC_LINE_SIZE]);

#endif
