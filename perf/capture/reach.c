/* For LD_PRELOAD: the share of samples whose stack reaches the program's entry point. Appends a line to $REPORT. */
#include <signal.h>
#include <sys/auxv.h>

#include "contest.h"

enum { ENTRY_SIZE = 64 };

static uintptr_t entry;
static double samples, exact, with_fallback;

static bool reaches_entry(uint32_t options)
{
	static void *pcs[MAX_FRAMES];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = MAX_FRAMES, .options = options};

	return fuw_capture(&trace) == 0 && trace.stop == FUW_STOP_COMPLETE &&
	       (uintptr_t)pcs[trace.count - 1] - entry < ENTRY_SIZE;
}

static void on_tick(int signo)
{
	(void)signo;
	samples++;
	exact += reaches_entry(FUW_OPTION_NO_FALLBACK);
	with_fallback += reaches_entry(0);
}

__attribute__((constructor)) static void start(void)
{
	entry = getauxval(AT_ENTRY);
	start_sampling(on_tick);
}

__attribute__((destructor)) static void finish(void)
{
	signal(SIGPROF, SIG_IGN);

	FILE *report = open_report();

	fprintf(report, "exact %.1f with_fallback %.1f\n", 100 * exact / samples, 100 * with_fallback / samples);
	fclose(report);
}
