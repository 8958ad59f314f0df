/*
 * For LD_PRELOAD: takes a stack at every malloc() of the main thread. The unwinders take turns, unless CHECK is set:
 * then each of our traces is compared with glibc's. CALL chooses our side, from call_names. Appends a line to
 * $REPORT at exit.
 */
#include <stdlib.h>
#include <string.h>

#include "contest.h"

/* glibc is so slow that it sits out most of its turns. */
enum { TURN = 4096, ROUNDS_PER_GLIBC = 8 };

/* LIMIT is no call of ours: it is told where the return addresses lie, and only copies them. x86-64 only. */
enum call { BACKTRACE, ID, FULL, DETAILED, LIMIT, CALLS };
static const char *const call_names[CALLS] = {"backtrace", "id", "full", "detailed", "limit"};

void *__libc_malloc(size_t size);

static __thread __attribute__((tls_model("initial-exec"))) bool recording;
static bool checking;
static uint64_t calls, wrong, rounds;
static enum unwinder unwinder;
static struct tally tallies[UNWINDERS];

static void next_turn(void)
{
	do {
		unwinder = (unwinder + 1) % UNWINDERS;
		rounds += unwinder == NONE;
	} while (!takes_part(unwinder) || (unwinder >= GLIBC && rounds % ROUNDS_PER_GLIBC));
}

static enum call call;
static struct fuw_depot *depot;
static void *pcs[MAX_FRAMES];
static uintptr_t sps[MAX_FRAMES];
static uint8_t flags[MAX_FRAMES];
static struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = MAX_FRAMES};

static __attribute__((noinline)) size_t copy_slots(void)
{
	for (size_t i = 1; i < trace.count; i++)
		pcs[i] = ((void *const *)sps[i])[-1];
	return trace.count;
}

/* Gives the number of frames, or the id. */
static inline __attribute__((always_inline)) size_t our_call(void)
{
	if (call == BACKTRACE)
		return fuw_backtrace(pcs, MAX_FRAMES);
	if (call == ID)
		return fuw_depot_capture(depot, MAX_FRAMES);
	if (call == LIMIT)
		return copy_slots();
	fuw_capture(&trace);
	return trace.count;
}

void *malloc(size_t size)
{
	static void *truth[MAX_FRAMES];

	if (!recording)
		return __libc_malloc(size);
	recording = false;
	if (call == LIMIT && (checking || unwinder == FASTUNWIND))
		fuw_capture(&trace);
	if (checking) {
		const size_t result = our_call();
		const size_t count = call == ID ? fuw_depot_get(depot, (uint32_t)result, pcs, MAX_FRAMES) : result;

		wrong += count != capture_with(GLIBC, truth, MAX_FRAMES) ||
			 memcmp(pcs + 1, truth + 1, (count - 1) * sizeof *pcs) != 0;
	} else if (unwinder == FASTUNWIND) {
		const uint64_t start = ticks();
		const size_t result = our_call();

		tally_ticks(&tallies[FASTUNWIND], ticks() - start, call == ID ? 0 : result);
	} else {
		tally_capture(&tallies[unwinder], unwinder, pcs, MAX_FRAMES);
	}
	if (++calls % TURN == 0)
		next_turn();
	recording = true;
	return __libc_malloc(size);
}

__attribute__((constructor)) static void start(void)
{
	const char *const chosen = getenv("CALL");

	while (chosen && call < CALLS - 1 && strcmp(chosen, call_names[call]) != 0)
		call++;
	if (call == ID)
		depot = fuw_depot_create(256 << 20);
	if (call >= DETAILED) {
		trace.sps = sps;
		trace.flags = flags;
	}
	open_unwinders();
	checking = getenv("CHECK");
	capture_with(GLIBC, pcs, 1); /* loads libgcc */
	recording = true;
}

__attribute__((destructor)) static void finish(void)
{
	recording = false;
	if (!rounds)
		return;
	if (checking) {
		FILE *report = open_report();

		fprintf(report, "mallocs %llu wrong %llu\n", (unsigned long long)calls, (unsigned long long)wrong);
		fclose(report);
	} else {
		report_tallies(tallies);
	}
}
