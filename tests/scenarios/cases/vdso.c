/* A signal at every instruction of clock calls that run in the vDSO, which has unwind data but no file. */
// needs: step glibc
#include <sys/auxv.h>
#include <time.h>

#include "tests/scenarios/harness/step.h"

static int steps_in_vdso;

/* A slow reader makes the vDSO retry, so only its first instructions are checked. */
static bool count_vdso(const char *pc)
{
	return (uintptr_t)pc - getauxval(AT_SYSINFO_EHDR) >= 4 * PAGE || steps_in_vdso++ < 1000;
}

static FRAME void read_clocks(void)
{
	struct timespec now;

	time(NULL);
	clock_getres(CLOCK_MONOTONIC, &now);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	clock_gettime(CLOCK_MONOTONIC, &now);
}

FRAME void test(void)
{
	ENTER();
	step_through(read_clocks, (struct stepping){.observe = count_vdso});
	NEED(steps_in_vdso > 10);
	LEAVE();
}
