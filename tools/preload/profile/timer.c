#include "preload/profile/timer.h"

#include "core/base/sleep.h"
#include "preload/profile/event.h"

#include <fcntl.h>
#include <sys/auxv.h>

/* The kernel's shortest period, and how late its signal may be in a virtual machine. */
enum { SHORTEST_NS = 10000, LATENESS_NS = 150000 };

/* The kernel's id for the calling thread's user-mode clock: pid 0 inverted, per thread, CPUCLOCK_VIRT. */
enum { THREAD_USER_CLOCK = -8 | 4 | 1 };

static char plain_timer_mark;

static size_t page_size(void)
{
	return getauxval(AT_PAGESZ);
}

static int64_t thread_time_ns(void)
{
	struct timespec now = {0};

	RAW_SYSCALL(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* The mapping outlives the descriptor, so the program has none of ours to count or close. Gives 0 or -errno. */
static int64_t start_event(struct sample_timer *timer, int64_t period_ns, bool once)
{
	const struct f_owner_ex owner = {F_OWNER_TID, timer->thread};
	const int fd = open_cpu_clock(period_ns);

	if (fd < 0)
		return fd;

	int64_t result = RAW_SYSCALL(SYS_fcntl, fd, F_SETOWN_EX, &owner);

	if (result == 0)
		result = RAW_SYSCALL(SYS_fcntl, fd, F_SETSIG, timer->signo);
	if (result == 0)
		result = RAW_SYSCALL(SYS_fcntl, fd, F_SETFL, O_ASYNC);
	if (result == 0)
		result = RAW_SYSCALL(SYS_mmap, 0, page_size(), PROT_READ, MAP_SHARED, fd, 0);
	if (result > 0) {
		timer->event = (void *)result;
		timer->first_due_ns =
			once ? thread_time_ns() + period_ns + (period_ns > LATENESS_NS ? period_ns : LATENESS_NS) : 0;
		result = RAW_SYSCALL(SYS_ioctl, fd, once ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, once);
	}
	RAW_SYSCALL(SYS_close, fd);
	return result;
}

static int64_t start_plain(struct sample_timer *timer, int64_t first_ns)
{
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
				 .sigev_signo = timer->signo,
				 .sigev_value.sival_ptr = &plain_timer_mark};
	const struct itimerspec times = {timespec_of(timer->period_ns), timespec_of(first_ns)};

	event._sigev_un._tid = timer->thread;

	const int64_t result = RAW_SYSCALL(SYS_timer_create, THREAD_USER_CLOCK, &event, &timer->plain);

	return result < 0 ? result : RAW_SYSCALL(SYS_timer_settime, timer->plain, 0, &times, NULL);
}

void sample_timer_stop(struct sample_timer *timer)
{
	/* The child of a bare fork system call has neither, and may have reused their names. */
	if (timer->thread == RAW_SYSCALL(SYS_gettid, 0)) {
		if (timer->event)
			raw_unmap(timer->event, page_size());
		if (timer->plain >= 0)
			RAW_SYSCALL(SYS_timer_delete, timer->plain);
	}
	timer->event = NULL;
	timer->plain = -1;
}

static void start_either(struct sample_timer *timer, int64_t first_ns, bool once)
{
	int64_t result = start_event(timer, first_ns, once);

	if (result >= 0)
		return;
	timer->area->event_error = (int32_t)-result;
	sample_timer_stop(timer);
	result = start_plain(timer, first_ns);
	if (result < 0)
		timer->area->timer_error = (int32_t)-result;
}

/* The first period is cut to a random length, so that threads that live for less than one get their share. */
void sample_timer_start(struct sample_timer *timer, struct profile_area *area, int64_t period_ns, int signo)
{
	const int64_t random = (int64_t)((uint64_t)monotonic_ns() * UINT64_C(0x9e3779b97f4a7c15) >> 24);

	*timer = (struct sample_timer){.area = area,
				       .period_ns = period_ns,
				       .plain = -1,
				       .signo = signo,
				       .thread = (pid_t)RAW_SYSCALL(SYS_gettid, 0)};
	start_either(timer, SHORTEST_NS + random % (period_ns - SHORTEST_NS), true);
}

bool is_sample_signal(const siginfo_t *info)
{
	return info->si_code == POLL_IN || info->si_code == POLL_HUP ||
	       (info->si_code == SI_TIMER && info->si_value.sival_ptr == &plain_timer_mark);
}

uint32_t sample_timer_fired(struct sample_timer *timer, const siginfo_t *info)
{
	if (info->si_code == SI_TIMER)
		return 1 + (uint32_t)info->si_overrun;
	if (!timer->first_due_ns)
		return 1;

	/* When the short period ended in the kernel, this is a repeat of it, and would count too much. */
	const bool is_on_time = thread_time_ns() < timer->first_due_ns;

	timer->first_due_ns = 0;
	sample_timer_stop(timer);
	start_either(timer, timer->period_ns, false);
	return is_on_time;
}
