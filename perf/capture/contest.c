#include "contest.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

enum { SAMPLE_PERIOD_NS = 500000, MAX_FRAME_SIZE = 1 << 16 };

const char *const unwinder_names[UNWINDERS] = {"none",	"fastunwind",	 "libunwind", "newer-libunwind",
					       "glibc", "frame-pointers"};
int (*libunwind_backtrace[UNWINDERS])(void **pcs, int max);
static uintptr_t main_stack_top;

static void open_libunwind(enum unwinder unwinder, const char *path)
{
	void *library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
	void *function = library ? dlsym(library, "unw_backtrace") : NULL;

	if (!function) {
		fprintf(stderr, "%s; install libunwind (Debian package libunwind8)\n", dlerror());
		exit(2);
	}
	libunwind_backtrace[unwinder] = (int (*)(void **, int))function;
}

void open_unwinders(void)
{
	const char *newer = getenv("NEWER_LIBUNWIND");

	open_libunwind(LIBUNWIND, "libunwind.so.8");
	if (newer && *newer)
		open_libunwind(NEWER_LIBUNWIND, newer);
	main_stack_top = getauxval(AT_EXECFN);
}

bool takes_part(enum unwinder unwinder)
{
	return unwinder != NEWER_LIBUNWIND || libunwind_backtrace[unwinder];
}

__attribute__((noinline)) size_t walk_frame_pointers(void **pcs, size_t max)
{
	void **frame = __builtin_frame_address(0);
	size_t count = 0;

	while (count < max) {
		void **next = frame[0];

		pcs[count++] = frame[1];
		if (next <= frame || (uintptr_t)(next + 2) > main_stack_top || next - frame > MAX_FRAME_SIZE)
			break;
		frame = next;
	}
	return count;
}

double clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

double ns_per_tick(void)
{
	double start = clock_ns(), end;
	uint64_t first = ticks();

	do
		end = clock_ns();
	while (end - start < 5e6);
	return (end - start) / (double)(ticks() - first);
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count)
{
	qsort(values, count, sizeof *values, by_value);
	return values[count / 2];
}

void start_sampling(void (*handler)(int signo))
{
	const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
	const struct itimerspec period = {{0, SAMPLE_PERIOD_NS}, {0, SAMPLE_PERIOD_NS}};
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, ._sigev_un._tid = getpid()};
	timer_t timer;

	if (sigaction(SIGPROF, &action, NULL) || timer_create(CLOCK_MONOTONIC, &event, &timer) ||
	    timer_settime(timer, 0, &period, NULL)) {
		perror("the sampling timer");
		exit(2);
	}
}

FILE *open_report(void)
{
	const char *path = getenv("REPORT");
	FILE *report = path ? fopen(path, "a") : NULL;

	if (!report) {
		fprintf(stderr, "REPORT must name a file that can be written\n");
		_exit(2);
	}
	return report;
}

void report_tallies(const struct tally tallies[UNWINDERS])
{
	FILE *report = open_report();
	double tick = ns_per_tick(), ns[UNWINDERS];

	for (enum unwinder which = FASTUNWIND; which < UNWINDERS; which++) {
		const struct tally *tally = &tallies[which];

		ns[which] = (mean_ticks(tally) - mean_ticks(&tallies[NONE])) * tick;
		if (tally->captures)
			fprintf(report, "%s_ns %.1f %s_depth %.1f ", unwinder_names[which], ns[which],
				unwinder_names[which], (double)tally->frames / (double)tally->captures);
	}
	fprintf(report, "ratio %.2f\n", ns[LIBUNWIND] / ns[FASTUNWIND]);
	fclose(report);
}
