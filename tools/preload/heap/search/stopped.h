/* A thread that stands still for the search. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_STOPPED_H
#define FUW_PRELOAD_HEAP_SEARCH_STOPPED_H

#include "core/arch/machine.h"

#include <sys/types.h>
#include <ucontext.h>

struct stopped_thread {
	pid_t tid;
	int signal;	     /* that it was about to take */
	bool is_interrupted; /* and not in a call of ours: the pc is exact, and every register may matter */
	uint64_t thread_pointer;
	uint64_t own_frames; /* the search's frames reach from here to the stack pointer; 0 in the other threads */
	struct registers registers;
	uint64_t vectors[66];
};

/* For a thread that we hold with ptrace(). False when it has gone. */
bool stopped_thread_read(struct stopped_thread *thread);

/* For the thread that runs a signal handler. */
void stopped_thread_from_context(struct stopped_thread *thread, const ucontext_t *context);

#endif
