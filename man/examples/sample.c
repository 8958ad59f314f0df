/*
 * A sampler that ends in a flame graph.
 *
 *	cc -O2 -g sample.c -o sample -lfastunwind-symbols -lfastunwind
 *	./sample && fastunwind report -o sample.html sample.rec
 */
#include <fastunwind-symbols.h>

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

enum { DEPOT_BYTES = 16 << 16, FRAMES = 128, PERIOD_US = 10000 };

static struct fuw_depot *depot;
static _Atomic uint64_t samples[DEPOT_BYTES / 16]; /* by stack id; 0 gets what a full depot turns away */
static _Atomic uint64_t total;

static void on_tick(int signo, siginfo_t *info, void *context)
{
	void *pcs[FRAMES];

	(void)signo, (void)info;
	samples[fuw_depot_put(depot, pcs, fuw_backtrace_context(context, pcs, FRAMES))]++;
	total++;
}

static void weigh(void *arg, uint32_t id, struct fuw_weight *weight)
{
	(void)arg;
	weight->count = samples[id];
}

static void work(void)
{
	while (total < 20)
		continue;
}

int main(void)
{
	const struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
	const struct fuw_recording_config config = {.size = sizeof config,
						    .kind = FUW_RECORDING_CPU,
						    .first_flags = FUW_FRAME_INTERRUPTED,
						    .period_ns = PERIOD_US * UINT64_C(1000),
						    .weigh = weigh};

	depot = fuw_depot_create(DEPOT_BYTES);
	if (!depot)
		return 1;
	sigaction(SIGPROF, &action, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){{0, PERIOD_US}, {0, PERIOD_US}}, NULL);
	work();
	setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);

	const int status = fuw_write_recording(NULL, "sample.rec", depot, &config);

	if (status != 0)
		fprintf(stderr, "cannot write sample.rec: %s\n", strerror(-status));
	return status != 0;
}
