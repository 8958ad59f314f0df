/*
 * For LD_PRELOAD: takes a stack at every malloc() of the main thread. The unwinders take turns, unless CHECK is set:
 * then each of our traces is compared with glibc's. Appends a line to $REPORT at exit.
 */
#include <stdlib.h>
#include <string.h>

#include "contest.h"

/* glibc is so slow that it sits out most of its turns. */
enum { TURN = 4096, ROUNDS_PER_GLIBC = 8 };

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

void *malloc(size_t size)
{
	static void *pcs[MAX_FRAMES], *truth[MAX_FRAMES];

	if (!recording)
		return __libc_malloc(size);
	recording = false;
	if (checking) {
		size_t count = capture_with(FASTUNWIND, pcs, MAX_FRAMES);

		wrong += count != capture_with(GLIBC, truth, MAX_FRAMES) ||
			 memcmp(pcs + 1, truth + 1, (count - 1) * sizeof *pcs) != 0;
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
	void *pcs[1];

	open_unwinders();
	checking = getenv("CHECK");
	capture_with(GLIBC, pcs, COUNT(pcs)); /* loads libgcc */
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
