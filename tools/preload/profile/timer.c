#include "preload/profile/timer.h"

#include "core/base/sleep.h"

/* The kernel's ids for the calling thread's clocks: pid 0 inverted, per thread, and CPUCLOCK_PROF or CPUCLOCK_VIRT. */
enum { THREAD_CLOCK = -8 | 4, THREAD_USER_CLOCK = -8 | 4 | 1 };

/* No kernel ticks faster. */
enum { SHORTEST_TICK_NS = 1000000 };

static char timer_mark;

static int64_t clock_ns(clockid_t clock)
{
	struct timespec now = {0};

	RAW_SYSCALL(SYS_clock_gettime, clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int sample_timer_start(struct sample_timer *timer, const struct timer_settings *settings, int signo)
{
	/* The first period is cut to a random length, so that threads that live for less than one get their share. */
	const uint64_t random = (uint64_t)monotonic_ns() * UINT64_C(0x9e3779b97f4a7c15) >> 24;
	const int64_t head_start = (int64_t)random % settings->period_ns;
	const struct itimerspec times = {timespec_of(SHORTEST_TICK_NS), timespec_of(1)};
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signo, .sigev_value.sival_ptr = &timer_mark};

	*timer = (struct sample_timer){.thread = (pid_t)RAW_SYSCALL(SYS_gettid, 0),
				       .user_ticks_ns = clock_ns(THREAD_USER_CLOCK),
				       .all_ticks_ns = clock_ns(THREAD_CLOCK),
				       .user_ns = head_start,
				       .kernel_ns = head_start};
	event._sigev_un._tid = timer->thread;

	const int64_t result = RAW_SYSCALL(
		SYS_timer_create, settings->modes & MODE_KERNEL ? THREAD_CLOCK : THREAD_USER_CLOCK, &event, &timer->id);

	if (result < 0)
		return (int)-result;
	timer->signo = signo;
	return (int)-RAW_SYSCALL(SYS_timer_settime, timer->id, 0, &times, NULL);
}

void sample_timer_stop(struct sample_timer *timer)
{
	/* The child of a bare fork system call has no timer, and may have reused its id. */
	if (timer->signo && timer->thread == RAW_SYSCALL(SYS_gettid, 0))
		RAW_SYSCALL(SYS_timer_delete, timer->id);
	timer->signo = 0;
}

bool is_sample_signal(const siginfo_t *info)
{
	return info->si_code == SI_TIMER && info->si_value.sival_ptr == &timer_mark;
}

static uint32_t take_periods(int64_t *owed_ns, int64_t more_ns, int64_t period_ns)
{
	const int64_t owed = *owed_ns + (more_ns > 0 ? more_ns : 0);

	*owed_ns = owed % period_ns;
	return (uint32_t)(owed / period_ns);
}

/*
 * Ticks tell the mode, and the exact clock tells the amount. The first signal stands for a whole tick, which on
 * average makes up for the time after the last.
 */
bool sample_timer_count(struct sample_timer *timer, const struct timer_settings *settings, struct helper_sample *sample)
{
	enum { SHARES = 1024 };
	const int64_t user_ticks = clock_ns(THREAD_USER_CLOCK), all_ticks = clock_ns(THREAD_CLOCK);
	const int64_t exact = clock_ns(CLOCK_THREAD_CPUTIME_ID), ticked = all_ticks - timer->all_ticks_ns;

	if (ticked <= 0)
		return false;

	const int64_t spent = timer->exact_ns ? exact - timer->exact_ns : ticked;
	const int64_t in_user = spent * ((user_ticks - timer->user_ticks_ns) * SHARES / ticked) / SHARES;

	timer->user_ticks_ns = user_ticks;
	timer->all_ticks_ns = all_ticks;
	timer->exact_ns = exact;
	if (settings->modes & MODE_USER)
		sample->user_periods = take_periods(&timer->user_ns, in_user, settings->period_ns);
	if (settings->modes & MODE_KERNEL)
		sample->kernel_periods = take_periods(&timer->kernel_ns, spent - in_user, settings->period_ns);
	return sample->user_periods || sample->kernel_periods;
}
