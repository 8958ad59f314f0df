/* Writes own.rec from a depot, in the way that its argument names. */
#include <fastunwind-symbols.h>

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define OWN_FRAME __attribute__((noinline))

enum { DEPOT_BYTES = 1 << 16, FRAMES = 64 };

static struct fuw_depot *depot;
static uint64_t counts[DEPOT_BYTES / 16];

static _Noreturn void fail(const char *condition, int line)
{
	fprintf(stderr, "line %d: %s\n", line, condition);
	exit(1);
}

static void weigh(void *arg, uint32_t id, struct fuw_weight *weight)
{
	void *pcs[FRAMES];

	EXPECT(arg == counts && weight->count == 0);
	EXPECT(!id || weight->stop == (fuw_depot_get(depot, id, pcs, FRAMES) == 2 ? FUW_STOP_FULL : FUW_STOP_COMPLETE));
	weight->count = counts[id];
}

static struct fuw_recording_config config = {
	.size = sizeof config, .kind = FUW_RECORDING_WALL, .period_ns = 1, .weigh = weigh, .weigh_arg = counts};

static OWN_FRAME void near(uint64_t count)
{
	counts[fuw_depot_capture(depot, FRAMES)] += count;
}

static OWN_FRAME void cut(void)
{
	counts[fuw_depot_capture(depot, 2)] += 5;
}

static OWN_FRAME void far(uint64_t count)
{
	near(count);
	__asm__ volatile("");
}

static OWN_FRAME void stacks(void)
{
	far(1000000000000);
	near(0);
	counts[0] = 3;
}

static void refusals(void)
{
	near(INT64_MAX);
	errno = EDOM;
	EXPECT(fuw_write_recording(NULL, "own.rec", depot, &config) == 0);
	EXPECT(fuw_write_recording(NULL, "nowhere/own.rec", depot, &config) == -ENOENT);
	EXPECT(fuw_write_recording(NULL, "own.rec", NULL, &config) == -EINVAL);
	config.period_ns = 2;
	EXPECT(fuw_write_recording(NULL, "own.rec", depot, &config) == -EOVERFLOW);
	config.period_ns = 0;
	EXPECT(fuw_write_recording(NULL, "own.rec", depot, &config) == -EINVAL);
	EXPECT(errno == EDOM && access("own.rec", R_OK) == 0);
}

static void on_trap(int signo)
{
	void *pcs[FRAMES];

	(void)signo;
	near(1);
	EXPECT(fuw_print_addresses(NULL, STDERR_FILENO, pcs, fuw_backtrace(pcs, FRAMES)) == 0);
	_exit(fuw_write_recording(NULL, "own.rec", depot, &config) != 0);
}

static OWN_FRAME void trap(void)
{
	__asm__ volatile("nop");
	__builtin_trap(); /* TRAP */
}

int main(int argc, char **argv)
{
	depot = fuw_depot_create(DEPOT_BYTES);
	EXPECT(argc == 2 && depot);
	if (strcmp(argv[1], "refusals") == 0) {
		refusals();
		return 0;
	}
	if (strcmp(argv[1], "signal") == 0) {
		const struct sigaction action = {.sa_handler = on_trap};

		sigaction(SIGILL, &action, NULL);
		sigaction(SIGTRAP, &action, NULL);
		trap();
	}
	near(7);
	cut();
	stacks();
	return fuw_write_recording(NULL, "own.rec", depot, &config) != 0;
}
