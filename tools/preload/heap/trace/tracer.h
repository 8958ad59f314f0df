/* The state of the library that `fastunwind heap` preloads. */
#ifndef FUW_PRELOAD_HEAP_TRACE_TRACER_H
#define FUW_PRELOAD_HEAP_TRACE_TRACER_H

#include "preload/heap/figures.h"

#pragma GCC visibility push(hidden)

enum { LANE_COUNT = 32 };

/* Threads take turns in choosing a lane. Each has its own sites, so threads seldom write to the same memory. */
struct lane {
	/* Bytes freed since the peak and not allocated again. All lanes together hold the distance to the peak. */
	_Alignas(128) _Atomic int64_t credit;
	_Atomic int64_t moving; /* blocks that are inside realloc() */
	atomic_bool scratch_is_taken;
};

enum process_state { PROCESS_NEW, PROCESS_OPENING, PROCESS_TRACED, PROCESS_UNTRACED };

/* The child of a fork finds all of this zeroed, however it was made. */
struct process {
	_Atomic enum process_state state;
	int64_t pid;
	atomic_bool is_searching;
	_Alignas(128) _Atomic uint32_t threads_seen;
	struct lane lanes[LANE_COUNT];
};

struct tracer {
	struct process *process;
	struct figures *figures;
	struct fuw_depot *depot;
	uint32_t site_capacity, first_site, depth;
	size_t depot_capacity;
	_Alignas(128) _Atomic uint32_t site_end; /* a child cannot use the shared copy, which its parent changes */
};

struct thread {
	/* Its own address, scrambled, once the thread has a lane: how the search finds the stacks of ended threads. */
	uint64_t mark;
	/* An operator new whose block has yet to be allocated, or 0. */
	uint64_t pending_size;
	uint32_t pending_site;
	uint8_t lane;
	uint8_t busy; /* above 0, allocations are the allocator's or ours */
};

extern struct tracer tracer;
extern __thread struct thread this_thread __attribute__((tls_model("initial-exec")));

static inline uint64_t thread_mark(uint64_t address)
{
	return address ^ UINT64_C(0xd1b54a32d192ed03);
}

bool tracer_prepare(void);

/* Whether this process is traced. Starts that, and gives this thread a lane, where needed. */
static inline bool tracer_is_ready(void)
{
	return __builtin_expect(this_thread.mark && tracer.process->state == PROCESS_TRACED, 1) || tracer_prepare();
}

#pragma GCC visibility pop

#endif
