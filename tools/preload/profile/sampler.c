/* The library that `fastunwind profile` preloads: gives each thread a timer, and passes on the stacks that it finds. */
#include "core/base/sleep.h"
#include "preload/common/live.h"
#include "preload/profile/pool.h"
#include "preload/profile/signals.h"
#include "preload/profile/timer.h"
#include "recording_format/model.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <threads.h>

/* From a pool, so that a sample needs little of the program's stack. */
struct workspace {
	uint32_t hints[RECORDING_MAX_DEPTH];
	void *pcs[RECORDING_MAX_DEPTH];
};

/* What a new thread is to do. */
struct thread_start {
	union {
		void *(*posix)(void *);
		int (*iso)(void *);
	} routine;
	void *argument;
	uint64_t seems_blocked;
};

/* Its wait raises a due timer's signal early, and then ends for it. */
extern void io_uring_queue_init(void) __attribute__((weak, visibility("default")));

static struct shared_memory memory;
static struct profile_area *area; /* NULL when nothing is sampled */
static struct timer_settings settings;
static size_t depth, slot_count;
static struct pool workspaces = {.block_size = sizeof(struct workspace)};
static struct pool starts = {.block_size = sizeof(struct thread_start)};
static pthread_key_t at_thread_exit;
static STATIC_TLS struct sample_timer timer;
static STATIC_TLS volatile bool in_own_work;

void live_own_work(bool begins)
{
	in_own_work = begins;
}

static void pass_on(const struct helper_sample *sample)
{
	const uint64_t number = atomic_fetch_add(&area->head, 1), at = number % slot_count;
	struct profile_area *reached = shared_reach(&memory, area_size_for(at + 1));

	if (!reached) {
		area->has_lacked_memory = true;
		return;
	}

	struct sample_slot *slot = &reached->slots[at];

	/* Both stores pair with the loads in copy_slot(). */
	atomic_store_explicit(&slot->serial, 0, memory_order_relaxed);
	atomic_thread_fence(memory_order_release);
	slot->sample = *sample;
	atomic_store_explicit(&slot->serial, number + 1, memory_order_release);
}

/*
 * Moves the addresses that no call pushed, so that all can be treated as return addresses. Asking the capture for
 * each frame's flags would keep it from its fast path.
 */
static void mimic_return_addresses(void **pcs, size_t count, const void *trampoline)
{
	bool is_interrupted = true;

	for (size_t i = 0; i < count; i++) {
		const bool is_trampoline = pcs[i] == trampoline;

		pcs[i] = (void *)((uintptr_t)pcs[i] + (is_interrupted || is_trampoline));
		is_interrupted = is_trampoline;
	}
}

static void take_stack(struct helper_sample *sample, void *context, const void *trampoline)
{
	struct workspace *workspace = pool_take(&workspaces);

	if (!workspace) {
		area->has_lacked_memory = true;
		return;
	}

	struct fuw_trace trace = {.size = sizeof trace, .pcs = workspace->pcs, .max = depth, .context = context};

	live_poll_tables();
	fuw_capture(&trace);
	mimic_return_addresses(workspace->pcs, trace.count, trampoline);
	sample->stack = live_stack(workspace->pcs, trace.count, workspace->hints);
	sample->stop = trace.stop;
	pool_give_back(workspace);
}

static void take_sample(void *context, const void *trampoline)
{
	struct helper_sample sample = {.tid = timer.thread};

	if (!timer.signo || !sample_timer_count(&timer, &settings, &sample) || in_own_work)
		return;
	sample.time_ns = (uint64_t)monotonic_ns();
	RAW_SYSCALL(SYS_prctl, PR_GET_NAME, sample.name);
	take_stack(&sample, context, trampoline);
	pass_on(&sample);
}

static void start_timer(void)
{
	const int error = sample_timer_start(&timer, &settings, sample_signal());

	if (error)
		area->timer_error = error;
}

static void change_signal(void)
{
	if (!timer.signo || timer.signo == sample_signal())
		return;
	sample_timer_stop(&timer);
	start_timer();
}

static void give_up_thread(void)
{
	if (timer.signo)
		area->has_small_stack = true;
	sample_timer_stop(&timer);
}

static const struct signal_hooks hooks = {take_sample, change_signal, give_up_thread};

static void enter_thread(uint64_t seems_blocked)
{
	pthread_setspecific(at_thread_exit, &timer);
	signals_enter_thread(seems_blocked);
	if (signals_can_reach_thread())
		start_timer();
}

static void leave_thread(void *own_timer)
{
	sample_timer_stop(own_timer);
}

static bool join(void)
{
	area = live_join(&memory, area_size_for(slot_count)) ? shared_reach(&memory, sizeof *area) : NULL;
	if (area)
		area->omits_kernel = !(settings.modes & MODE_KERNEL);
	return area && settings.modes;
}

/* Timers are not inherited. */
static void enter_child(void)
{
	if (!area)
		return;
	timer.signo = 0;
	shared_close(&memory);
	signals_take_over(&hooks);
	if (join())
		enter_thread(signals_seeming_blocked());
}

static uint64_t setting(const char *name)
{
	const char *value = live_getenv(name);

	return value ? strtoull(value, NULL, 10) : 0;
}

static void start(void)
{
	const int saved_errno = errno;

	settings.period_ns = (int64_t)setting(PERIOD_VARIABLE);
	settings.modes =
		(unsigned)setting(MODES_VARIABLE) & (io_uring_queue_init ? MODE_USER : MODE_USER | MODE_KERNEL);
	depth = setting(DEPTH_VARIABLE);
	slot_count = setting(SLOTS_VARIABLE);
	if (settings.period_ns >= SHORTEST_PERIOD_NS && depth <= RECORDING_MAX_DEPTH && slot_count - 1 < MOST_SLOTS &&
	    pthread_key_create(&at_thread_exit, leave_thread) == 0 && join()) {
		live_load_tables();
		signals_take_over(&hooks);
		pthread_atfork(NULL, NULL, enter_child);
		enter_thread(0);
	} else {
		area = NULL;
	}
	errno = saved_errno;
}

/* Another library's constructor may start a thread before ours has run. */
static __attribute__((constructor)) void start_once(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
}

/* NULL when the thread is not to be sampled. */
static struct thread_start *plan_thread(void *argument)
{
	start_once();

	struct thread_start *plan = area ? pool_take(&starts) : NULL;

	if (plan)
		*plan = (struct thread_start){.argument = argument, .seems_blocked = signals_seeming_blocked()};
	else if (area)
		area->has_lacked_memory = true;
	return plan;
}

/* These two end in a tail call, which leaves no frame of ours in the thread's stacks. */
static void *run_posix_thread(void *arg)
{
	const struct thread_start plan = *(struct thread_start *)arg;

	pool_give_back(arg);
	enter_thread(plan.seems_blocked);
	return plan.routine.posix(plan.argument);
}

static int run_iso_thread(void *arg)
{
	const struct thread_start plan = *(struct thread_start *)arg;

	pool_give_back(arg);
	enter_thread(plan.seems_blocked);
	return plan.routine.iso(plan.argument);
}

FUW_API int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
			   void *argument)
{
	static __typeof__(pthread_create) *_Atomic next;
	struct thread_start *plan = plan_thread(argument);

	if (!next)
		next = (__typeof__(pthread_create) *)dlsym(RTLD_NEXT, "pthread_create");
	if (!plan)
		return next(thread, attributes, routine, argument);
	plan->routine.posix = routine;

	const int error = next(thread, attributes, run_posix_thread, plan);

	if (error)
		pool_give_back(plan);
	return error;
}

FUW_API int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
	static __typeof__(thrd_create) *_Atomic next;
	struct thread_start *plan = plan_thread(argument);

	if (!next)
		next = (__typeof__(thrd_create) *)dlsym(RTLD_NEXT, "thrd_create");
	if (!plan)
		return next(thread, routine, argument);
	plan->routine.iso = routine;

	const int result = next(thread, run_iso_thread, plan);

	if (result != thrd_success)
		pool_give_back(plan);
	return result;
}
