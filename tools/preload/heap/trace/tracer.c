#include "preload/heap/trace/tracer.h"

#include "core/depot/depot.h"
#include "preload/common/live.h"
#include "preload/heap/own_memory.h"
#include "preload/heap/search/at_exit.h"
#include "preload/heap/trace/allocator.h"
#include "preload/heap/trace/operators.h"
#include "recording/recording.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { MOST_SITES = 1 << 23 };

struct tracer tracer;
__thread struct thread this_thread;

static void *_Atomic process_memory;

/* Under `ulimit -v` or `ulimit -f`, leave most of what is allowed to the program. */
static uint32_t choose_site_capacity(void)
{
	struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY}, file = space;
	uint32_t capacity = MOST_SITES;

	RAW_SYSCALL(SYS_prlimit64, 0, RLIMIT_AS, NULL, &space);
	RAW_SYSCALL(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &file);
	while (capacity > 4096 &&
	       (figures_size(capacity) > space.rlim_cur / 32 || figures_size(capacity) > file.rlim_cur / 2))
		capacity /= 2;
	return capacity;
}

static bool start(void)
{
	const char *const setting = live_getenv(DEPTH_VARIABLE);
	const uint64_t depth = setting ? strtoul(setting, NULL, 10) : 0;

	tracer.depth = depth && depth <= RECORDING_MAX_DEPTH ? (uint32_t)depth : DEFAULT_DEPTH;
	tracer.site_capacity = choose_site_capacity();
	tracer.site_end = 1;

	const size_t bytes = 6 * (size_t)tracer.site_capacity * sizeof(struct depot_node);
	void *const memory = own_map(bytes);

	if (!memory)
		return false;
	tracer.depot = fuw_private_depot_place(memory, bytes);
	tracer.depot_capacity = tracer.depot->capacity;
	return true;
}

/* A child starts with empty figures: the blocks that it inherits are its parent's to answer for. */
static bool open_figures(void)
{
	const size_t size = figures_size(tracer.site_capacity);

	if (tracer.figures)
		raw_unmap(tracer.figures, size);
	tracer.figures = tracer.site_end < tracer.site_capacity ? live_open(size) : NULL;
	if (!tracer.figures)
		return false;
	tracer.first_site = tracer.figures->first_site = tracer.site_end++;
	tracer.figures->site_end = tracer.site_end;
	return true;
}

static void open_process(struct process *process)
{
	const int saved_errno = errno;

	this_thread.busy++;
	/* Kernels before 4.14 refuse, and then only the fork handler notices a child. */
	RAW_SYSCALL(SYS_madvise, process, sizeof *process, MADV_WIPEONFORK);
	process->pid = RAW_SYSCALL(SYS_getpid);
	process->threads_seen = this_thread.mark ? this_thread.lane + 1U : 0;
	tracer.process = process;
	process->state = (tracer.depot || start()) && open_figures() ? PROCESS_TRACED : PROCESS_UNTRACED;
	this_thread.busy--;
	errno = saved_errno;
}

bool tracer_prepare(void)
{
	if (this_thread.busy)
		return false;

	struct process *const process = own_map_once(&process_memory, sizeof *process);
	enum process_state expected = PROCESS_NEW;

	if (!process)
		return false;
	if (process->state == PROCESS_NEW &&
	    atomic_compare_exchange_strong(&process->state, &expected, PROCESS_OPENING))
		open_process(process);
	while (process->state == PROCESS_OPENING)
		RAW_SYSCALL(SYS_sched_yield);
	if (process->state != PROCESS_TRACED)
		return false;
	if (!this_thread.mark) {
		this_thread.lane = process->threads_seen++ % LANE_COUNT;
		this_thread.mark = thread_mark((uintptr_t)&this_thread);
	}
	return true;
}

void live_own_work(bool begins)
{
	if (begins)
		this_thread.busy++;
	else
		this_thread.busy--;
}

/* At once, because the child may soon give up the rights that it needs to announce itself. */
static void after_fork(void)
{
	if (tracer.process && tracer.process->pid != RAW_SYSCALL(SYS_getpid))
		memset(tracer.process, 0, sizeof *tracer.process);
	tracer_prepare();
}

__attribute__((constructor)) static void set_up(void)
{
	const int saved_errno = errno;

	allocator_find();
	operators_find();
	if (tracer_is_ready()) {
		live_load_tables();
		this_thread.busy++;
		tracer.figures->has_own_malloc = allocator_is_in_executable();
		pthread_atfork(NULL, NULL, after_fork);
		search_at_exit();
		this_thread.busy--;
	}
	errno = saved_errno;
}
