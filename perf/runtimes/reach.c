/* For LD_PRELOAD: the share of samples, on any thread, whose capture is complete. Appends a line to $REPORT. */
#include <fastunwind.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum { MAX_FRAMES = 1024 };

static atomic_uint samples, complete;

static void on_tick(int signo, siginfo_t *info, void *context)
{
	void *pcs[MAX_FRAMES];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = MAX_FRAMES, .context = context};

	(void)signo, (void)info;
	samples++;
	complete += fuw_capture(&trace) == 0 && trace.stop == FUW_STOP_COMPLETE;
}

__attribute__((constructor)) static void start(void)
{
	const struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};

	sigaction(SIGPROF, &action, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
}

__attribute__((destructor)) static void finish(void)
{
	const char *path = getenv("REPORT");
	FILE *report = path && samples ? fopen(path, "a") : NULL;

	signal(SIGPROF, SIG_IGN);
	if (!report)
		return;
	fprintf(report, "complete %.1f\n", 100.0 * complete / samples);
	fclose(report);
}
