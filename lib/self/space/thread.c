/* Finds the bounds of a thread's stack without pthread_getattr_np(), which locks and allocates. */
#include "self/space/thread.h"

#include "core/arch/syscall.h"
#include "self/space/auxv.h"

/* Pages further than this below the top are probed in each capture, like any foreign memory. */
static const uint64_t largest_stack = UINT64_C(1) << 31;

#ifdef FUW_NO_STATIC_TLS
struct thread fuw_threads[THREAD_SLOTS];
#else
_Thread_local struct thread fuw_thread __attribute__((tls_model("initial-exec")));
#endif

_Atomic uint64_t fuw_initial_stack_top;
static _Atomic uint64_t initial_thread_pointer;

/* The kernel puts the random bytes above the first frame, and below the arguments and the environment. */
static uint64_t find_initial_stack_top(void)
{
	const uint64_t top = read_auxv(AT_RANDOM);

	atomic_store_explicit(&fuw_initial_stack_top, top, memory_order_relaxed);
	return top;
}

static bool leads_process(void)
{
	return RAW_SYSCALL(SYS_gettid, 0) == RAW_SYSCALL(SYS_getpid, 0);
}

void fuw_thread_note_initial(void)
{
	const uint64_t here = (uintptr_t)__builtin_frame_address(0), depth = find_initial_stack_top() - here;

	if (leads_process() && depth < host_thread_pointer() - here)
		atomic_store_explicit(&initial_thread_pointer, host_thread_pointer(), memory_order_relaxed);
}

static struct span begin_stack(struct self self)
{
	const uint64_t initial = atomic_load_explicit(&initial_thread_pointer, memory_order_relaxed);
	const bool is_initial = initial ? initial == host_thread_pointer() : leads_process();
	const uint64_t top = is_initial ? find_initial_stack_top() : thread_stack_top(false);
	const struct span stack = {page_of(top - 1), top};

	atomic_store_explicit(&self.thread->floor, top > largest_stack ? top - largest_stack : 0, memory_order_relaxed);
	/* Without TLS, an earlier thread has left these. Its cache would count as one that was lost to a rival. */
	atomic_store_explicit(&self.thread->cache, NULL, memory_order_relaxed);
	atomic_store_explicit(&self.thread->caches_lost, 0, memory_order_relaxed);
	thread_set_stack(self, stack);
	return stack;
}

struct span fuw_thread_prove_stack(struct self self, struct prober *prober, uint64_t sp)
{
	struct span stack = thread_stack(self);

	if (!stack.high)
		stack = begin_stack(self);
	if (sp >= stack.low || sp < atomic_load_explicit(&self.thread->floor, memory_order_relaxed) ||
	    stack.high - sp > largest_stack)
		return stack;

	/* From both ends in turn: for a fiber, that soon meets either the fiber's guard page or the thread's. */
	uint64_t lower = page_of(sp), upper = stack.low;

	for (bool from_below = true; lower < upper; from_below = !from_below) {
		const uint64_t page = from_below ? lower : upper - PROBE_PAGE;

		if (!fuw_page_is_readable(prober, page)) {
			atomic_store_explicit(&self.thread->floor, page + PROBE_PAGE, memory_order_relaxed);
			return stack;
		}
		if (from_below)
			lower += PROBE_PAGE;
		else
			upper -= PROBE_PAGE;
	}
	stack.low = page_of(sp);
	thread_set_stack(self, stack);
	return stack;
}
