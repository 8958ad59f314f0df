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

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void timed(int signo, siginfo_t *info, void *context)
{
	const double start = cpu_seconds();

	handler(signo, info, context);
	spent += cpu_seconds() - start;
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
	fprintf(file, "points %.2f microseconds %.1f\n", 100 * spent / (cpu_seconds() - spent), 1e6 * spent / calls);
	fclose(file);
}
