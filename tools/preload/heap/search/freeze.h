/* Holds the other threads still, and reads their registers. Unlike a signal, this cuts no sleep short. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_FREEZE_H
#define FUW_PRELOAD_HEAP_SEARCH_FREEZE_H

#include "preload/heap/figures.h"

#include <sys/types.h>
#include <sys/user.h>

struct frozen_thread {
	pid_t tid;
	int signal;	      /* that it was about to take */
	uint64_t lowest_live; /* of its stack */
	uint64_t thread_pointer;
	struct user_regs_struct registers;
	uint64_t vectors[66];
};

struct freeze {
	struct frozen_thread *threads;
	size_t count;
	struct freezer *freezer;
};

/* Gives SEARCH_UNDER_WAY, or why it failed. Call freeze_end() either way. Signals must be blocked. */
enum search_state freeze_begin(struct freeze *freeze);
void freeze_end(struct freeze *freeze);

#endif
