/* The library that `fastunwind profile` preloads: gives each thread a timer, and counts the stacks that it finds. */
#include "core/arch/syscall.h"
#include "preload/profile/signals.h"
#include "preload/profile/timer.h"
#include "recording/recording.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

/* Mapped for each thread, so that a sample needs little of the program's stack. */
struct sampler {
	struct sample_timer timer;
	union {
		void *(*posix)(void *);
		int (*iso)(void *);
	} routine;
	void *argument;
	uint64_t seems_blocked;
	uint32_t hints[RECORDING_MAX_DEPTH];
	void *pcs[RECORDING_MAX_DEPTH];
};

static struct profile_area *area; /* NULL when nothing is sampled */
static int64_t period_ns;
static size_t depth;
static pthread_key_t at_thread_exit;
static STATIC_TLS struct sampler *volatile current;
static STATIC_TLS volatile bool in_own_work;

void live_own_work(bool begins)
{
	in_own_work = begins;
}

static void count(uint32_t id, uint32_t stop, uint32_t samples)
{
	struct sampled_stack *stack = &area->stacks[id];

	atomic_store_explicit(&stack->stop, stop, memory_order_relaxed);
	if (atomic_fetch_add(&stack->samples, samples) != 0 || !id)
		return;

	uint32_t first = area->first;

	do
		stack->next = first;
	while (!atomic_compare_exchange_weak(&area->first, &first, id));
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

static void take_sample(const siginfo_t *info, void *context, const void *trampoline)
{
	struct sampler *sampler = current;
	const uint32_t samples = sampler ? sample_timer_fired(&sampler->timer, info) : 0;

	if (!samples || in_own_work)
		return;

	struct fuw_trace trace = {.size = sizeof trace, .pcs = sampler->pcs, .max = depth, .context = context};

	fuw_capture(&trace);
	mimic_return_addresses(sampler->pcs, trace.count, trampoline);
	count(live_stack(sampler->pcs, trace.count, sampler->hints), trace.stop, samples);
}

static void change_signal(void)
{
	struct sampler *sampler = current;

	if (!sampler || sampler->timer.signo == sample_signal())
		return;
	sample_timer_stop(&sampler->timer);
	sample_timer_start(&sampler->timer, area, period_ns, sample_signal());
}

static const struct signal_hooks hooks = {take_sample, change_signal};

static void enter_thread(struct sampler *sampler)
{
	pthread_setspecific(at_thread_exit, sampler);
	signals_enter_thread(sampler->seems_blocked);
	current = sampler;
	sample_timer_start(&sampler->timer, area, period_ns, sample_signal());
}

static void leave_thread(void *arg)
{
	struct sampler *sampler = arg;

	current = NULL;
	sample_timer_stop(&sampler->timer);
	raw_unmap(sampler, sizeof *sampler);
}

/* NULL when the thread is not to be sampled. */
static struct sampler *new_sampler(void)
{
	struct sampler *sampler = area ? raw_map(sizeof *sampler) : NULL;

	if (sampler)
		sampler->seems_blocked = signals_seeming_blocked();
	else if (area)
		area->timer_error = ENOMEM;
	return sampler;
}

/* Neither kind of timer is inherited. */
static void enter_child(void)
{
	struct sampler *sampler = current;

	if (!area)
		return;
	current = NULL;
	raw_unmap(area, sizeof *area);
	area = live_open(sizeof *area);
	signals_take_over(&hooks);
	if (!sampler)
		sampler = new_sampler();
	if (area && sampler) {
		sampler->seems_blocked = signals_seeming_blocked();
		enter_thread(sampler);
	}
}

static uint64_t setting(const char *name)
{
	const char *value = live_getenv(name);

	return value ? strtoull(value, NULL, 10) : 0;
}

static void start(void)
{
	const int saved_errno = errno;

	period_ns = (int64_t)setting(PERIOD_VARIABLE);
	depth = setting(DEPTH_VARIABLE);
	if (period_ns >= SHORTEST_PERIOD_NS && depth <= RECORDING_MAX_DEPTH &&
	    pthread_key_create(&at_thread_exit, leave_thread) == 0)
		area = live_open(sizeof *area);

	struct sampler *sampler = new_sampler();

	if (sampler) {
		live_load_tables();
		signals_take_over(&hooks);
		pthread_atfork(NULL, NULL, enter_child);
		enter_thread(sampler);
	}
	errno = saved_errno;
}

/* Another library's constructor may start a thread before ours has run. */
static __attribute__((constructor)) void start_once(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
}

/* These two end in a tail call, which leaves no frame of ours in the thread's stacks. */
static void *run_posix_thread(void *arg)
{
	struct sampler *sampler = arg;

	enter_thread(sampler);
	return sampler->routine.posix(sampler->argument);
}

static int run_iso_thread(void *arg)
{
	struct sampler *sampler = arg;

	enter_thread(sampler);
	return sampler->routine.iso(sampler->argument);
}

FUW_API int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
			   void *argument)
{
	static __typeof__(pthread_create) *_Atomic next;

	start_once();
	if (!next)
		next = (__typeof__(pthread_create) *)dlsym(RTLD_NEXT, "pthread_create");

	struct sampler *sampler = new_sampler();

	if (!sampler)
		return next(thread, attributes, routine, argument);
	sampler->routine.posix = routine;
	sampler->argument = argument;

	const int error = next(thread, attributes, run_posix_thread, sampler);

	if (error)
		raw_unmap(sampler, sizeof *sampler);
	return error;
}

FUW_API int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
	static __typeof__(thrd_create) *_Atomic next;

	start_once();
	if (!next)
		next = (__typeof__(thrd_create) *)dlsym(RTLD_NEXT, "thrd_create");

	struct sampler *sampler = new_sampler();

	if (!sampler)
		return next(thread, routine, argument);
	sampler->routine.iso = routine;
	sampler->argument = argument;

	const int result = next(thread, run_iso_thread, sampler);

	if (result != thrd_success)
		raw_unmap(sampler, sizeof *sampler);
	return result;
}
