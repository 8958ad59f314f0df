/*
 * At each instruction of a capture that learns a stack or uses a prediction, the process forks. In the child, a handler
 * captures twins of that stack, or leaves by siglongjmp(). That capture, and every later stack and id, is still exact.
 */
// needs: api step
// once
#include <setjmp.h>
#include <sys/syscall.h>

#include "tests/scenarios/harness/harness.h"

enum { TRAP_FLAG = 0x100, KINDS = 2, SHAPES = 4 };

static struct fuw_depot *depot;
static sigjmp_buf escape;
static int kind;
static volatile bool is_stepping, is_child;
static volatile int steps;

static FRAME void capture_and_check(bool is_stepped)
{
	struct trace trace;

	ENTER();
	is_stepping |= is_stepped;
	if (is_stepped)
		__asm__ volatile("lea -128(%%rsp), %%rsp; pushfq; orq %0, (%%rsp); popfq; lea 128(%%rsp), %%rsp"
				 :
				 : "i"(TRAP_FLAG)
				 : "memory", "cc");
	if (kind)
		TAKE_BY(trace, fuw_depot_capture(depot, MAX_FRAMES));
	else
		TAKE(trace);
	is_stepping = false;
	if (kind)
		trace.count = fuw_depot_get(depot, (uint32_t)trace.count, trace.pcs, MAX_FRAMES);
	expect_trace(&trace, "after a torn capture");
	LEAVE();
}

static void descend(unsigned shape, int depth, bool is_stepped);

/* Frames of one size, so that each stack has every other's sp. */
#define TWIN(name)                                                         \
	static FRAME void name(unsigned shape, int depth, bool is_stepped) \
	{                                                                  \
		ENTER();                                                   \
		descend(shape >> 1, depth - 1, is_stepped);                \
		LEAVE();                                                   \
	}
TWIN(left)
TWIN(right)

static FRAME void descend(unsigned shape, int depth, bool is_stepped)
{
	ENTER();
	if (depth)
		(shape & 1 ? left : right)(shape, depth, is_stepped);
	else
		capture_and_check(is_stepped);
	LEAVE();
}

/* From a stack of its own: the frames below a signal are the walker's, which teaches no prediction. */
static FRAME void capture_twins(void)
{
	ENTER();
	for (unsigned shape = 0; shape < SHAPES; shape++)
		descend(shape, 2, false);
	LEAVE();
}

static char *other_stack;

static void on_step(int signo, siginfo_t *info, void *uc)
{
	const bool was_stepping = is_stepping;
	const int was_tracing = tracing;

	(void)signo, (void)info;
	tracing = 0;
	for (int escapes = 0; was_stepping && escapes < 2 && !is_child; escapes++) {
		const pid_t child = (pid_t)syscall(SYS_fork);
		int status;

		is_child = child == 0;
		if (is_child && escapes)
			siglongjmp(escape, 1);
		if (is_child)
			on_stack(capture_twins, other_stack);
		else
			EXPECT(waitpid(child, &status, 0) == child && status == 0);
	}
	steps++;
	tracing = was_tracing;
	if (is_child || !was_stepping)
		((ucontext_t *)uc)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

/* One capture of a sequence is torn: the usual one, or one of a stack that has no prediction and no id. */
static FRAME void tear(bool is_new)
{
	ENTER();

	const size_t depth = chain.count;

	steps = 0;
	for (volatile unsigned turn = 0; turn < 12 * SHAPES; turn++) {
		const bool is_torn = turn == 8 * SHAPES + 1;

		if (!sigsetjmp(escape, 1))
			descend(turn % SHAPES, is_torn && is_new ? 3 : 2, is_torn);
		chain.count = depth;
	}
	if (is_child)
		_exit(0);
	NEED(steps > 100);
	LEAVE();
}

FRAME void test(void)
{
	ENTER();
	depot = fuw_depot_create(256 * KIB);
	other_stack = guarded(64 * KIB) + 64 * KIB;
	NEED(depot && fuw_stack_register(other_stack - 64 * KIB, 64 * KIB) == 0);
	on_signal(SIGTRAP, on_step, 0);
	for (kind = 0; kind < KINDS; kind++)
		for (volatile int is_new = 0; is_new < 2; is_new++)
			tear(is_new);
	LEAVE();
}
