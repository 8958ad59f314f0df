/* LD_PRELOAD into a program: a timer's signal handler writes its first few stacks to descriptor 3, as raw traces. */
#include <fastunwind.h>
#include <signal.h>
#include <sys/time.h>

enum { TRACE_FD = 3, STACKS = 2, MAX_FRAMES = 256, PERIOD_US = 150000 };

static void on_tick(int signo, siginfo_t *info, void *context)
{
	static int ticks;
	void *pcs[MAX_FRAMES];
	uint8_t flags[MAX_FRAMES];
	struct fuw_trace trace = {
		.size = sizeof trace, .pcs = pcs, .flags = flags, .max = MAX_FRAMES, .context = context};

	(void)signo;
	(void)info;
	if (ticks++ < STACKS && fuw_capture(&trace) == 0)
		fuw_write_trace(TRACE_FD, &trace);
}

__attribute__((constructor)) static void start(void)
{
	sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){{0, PERIOD_US}, {0, PERIOD_US}}, NULL);
}
