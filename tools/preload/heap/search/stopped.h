/* A thread that stands still for the search. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_STOPPED_H
#define FUW_PRELOAD_HEAP_SEARCH_STOPPED_H

#include "core/arch/machine.h"

#include <sys/types.h>
#include <ucontext.h>

/* Enough for AVX-512, and for SVE of that width. memmove() may hold a pointer's only copy in any part of them. */
enum { VECTOR_BYTES = 2688 };

struct stopped_thread {
	pid_t tid;
	int signal;	     /* that it was about to take */
	bool is_interrupted; /* and not in a call of ours: the pc is exact, and every register may matter */
	uint64_t thread_pointer;
	uint64_t own_frames; /* the search's frames reach from here to the stack pointer; 0 in the other threads */
	struct registers registers;
	void *vectors;
	size_t vector_bytes;
};

/* For a thread that we hold with ptrace(), whose `vectors` are VECTOR_BYTES of zeroed room. False when it has gone. */
bool stopped_thread_read(struct stopped_thread *thread);

/* For the thread that runs a signal handler. Its vectors stay in the context. */
void stopped_thread_from_context(struct stopped_thread *thread, ucontext_t *context);

#endif
