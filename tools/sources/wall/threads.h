/* One look at the threads of a process: which of them run, and where the others wait. */
#ifndef FUW_SOURCES_WALL_THREADS_H
#define FUW_SOURCES_WALL_THREADS_H

#include "sources/wall/waiting.h"

#include <dirent.h>

struct observer {
	struct recording waits; /* its entries name the processes of the session's recording */
	struct index entry_index;
	struct code_files files;
	size_t depth;
	pid_t held_thread; /* it waits for us, which is no part of the profile */
	struct waiting_thread scratch;
};

struct watched_process {
	uint32_t process;
	struct code_map map;
	DIR *tasks;
	nlink_t listed_links; /* of that folder, when it was read: two more than the threads */
	RECORDED(struct watched_thread) threads;
};

void observer_init(struct observer *observer, size_t depth);
void observer_free(struct observer *observer);

bool watched_open(struct watched_process *watched, struct observer *observer, pid_t pid, uint32_t process);
void watched_close(struct watched_process *watched);

/* Adds the ticks to the stack of each waiting thread, and to *running for each other one. False once it has ended. */
bool watched_look(struct watched_process *watched, struct observer *observer, uint64_t ticks, uint64_t *running);

#endif
