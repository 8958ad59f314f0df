/*
 * Preloaded behind the sampler, it times the sampler's handler: all that an empty one would not do. At exit it
 * appends that time's share of the process's CPU time to the file $REPORT.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void (*handler)(int, siginfo_t *, void *);
static double spent, calls;

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Both clocks overstate: one by any time that the thread was preempted, the other by its own system calls. */
static void timed(int signo, siginfo_t *info, void *context)
{
	const double cpu_start = seconds(CLOCK_THREAD_CPUTIME_ID), start = seconds(CLOCK_MONOTONIC);

	handler(signo, info, context);

	const double elapsed = seconds(CLOCK_MONOTONIC) - start, cpu = seconds(CLOCK_THREAD_CPUTIME_ID) - cpu_start;

	spent += elapsed < cpu ? elapsed : cpu;
	calls++;
}

int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
	__typeof__(sigaction) *next = (__typeof__(sigaction) *)dlsym(RTLD_NEXT, "sigaction");

	if (signo != SIGURG || !action)
		return next(signo, action, old);

	struct sigaction wrapped = *action;

	handler = action->sa_sigaction;
	wrapped.sa_sigaction = timed;
	return next(signo, &wrapped, old);
}

static __attribute__((destructor)) void report(void)
{
	const char *path = getenv("REPORT");
	FILE *file = path && calls ? fopen(path, "a") : NULL;

	if (!file)
		return;
	fprintf(file, "points %.2f microseconds %.1f\n", 100 * spent / (seconds(CLOCK_THREAD_CPUTIME_ID) - spent),
		1e6 * spent / calls);
	fclose(file);
}
