/* The stack of a thread that waits in the kernel, read from outside, so that the wait is not disturbed. */
#ifndef FUW_SOURCES_WALL_WAITING_H
#define FUW_SOURCES_WALL_WAITING_H

#include "sources/wall/code_map.h"

enum { WAITING_WINDOW = 1 << 16 };

struct waiting_thread {
	pid_t tid;
	struct registers registers;
	uint64_t window_start, window_size;
	uint8_t window[WAITING_WINDOW]; /* a copy of part of its memory */
};

/* Takes the registers from a line of /proc/TID/syscall, and copies the top of the stack. False if it has none. */
bool waiting_copy(struct waiting_thread *thread, pid_t tid, const char *line);

/* Sets the entry's stack, in the recording of the files, and its stop. It reads on where the copy ends. */
void waiting_walk(struct waiting_thread *thread, struct code_map *map, struct code_files *files, size_t depth,
		  struct recorded_entry *entry);

#endif
