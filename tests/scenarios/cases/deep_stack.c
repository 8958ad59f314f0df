/* 100,000 frames of two functions in an irregular order. Each limit gives the innermost frames, and no more. */
#include "tests/scenarios/harness/harness.h"

enum { DEPTH = 100000, SPARE = 16, STACK_SIZE = 32 << 20 };

static void *real[DEPTH + SPARE], *pcs[DEPTH + 2 * SPARE];
static size_t recorded;
static char untouched;

/* pcs[first] must be the last address recorded, and so on outwards. */
static void judge(size_t count, size_t max, size_t first)
{
	size_t known = first + recorded;

	EXPECT(pcs[max] == &untouched);
	if (max <= known ? count != max : count < known || count > known + 3)
		fail("wrong: %zu frames for a limit of %zu", count, max);
	for (size_t i = first; i < count; i++)
		if (i < known ? pcs[i] != real[known - 1 - i] : !is_system_code(pcs[i]))
			fail("wrong: frame %zu differs for a limit of %zu", i, max);
}

static FRAME void on_trap(int signo, siginfo_t *info, void *uc)
{
	static const size_t limits[] = {0, 1, 2, 129, 4097, DEPTH + SPARE, DEPTH + SPARE, 4097, 130, 3, 1, 0};
	size_t count;

	(void)signo, (void)info;
	real[recorded++] = (void *)CONTEXT_PC(uc);
	for (size_t i = 0; i < COUNT(limits); i++) {
		size_t max = limits[i];

		pcs[max] = &untouched;
		real[recorded++] = __builtin_return_address(0);
		WATCHED(count = TRACE(pcs, max));
		judge(count, max, 1);
		recorded--;
		WATCHED(count = TRACE_CONTEXT(uc, pcs, max));
		judge(count, max, 0);
	}
	pass();
}

static void narrow(uint32_t left);
static void wide(uint32_t left);

static inline __attribute__((always_inline)) void descend(uint32_t left, void *return_address)
{
	real[recorded++] = return_address;
	if (left)
		(left * 2654435761U >> 29 & 1 ? wide : narrow)(left - 1);
	else
		TRAP();
}

static FRAME void narrow(uint32_t left)
{
	descend(left, __builtin_return_address(0));
}

static FRAME void wide(uint32_t left)
{
	volatile char room[72];

	room[0] = 0;
	descend(left, __builtin_return_address(0));
	room[1] = room[0];
}

static FRAME void *body(void *arg)
{
	real[recorded++] = __builtin_return_address(0);
	narrow(DEPTH - 1);
	return arg;
}

void test(void)
{
	on_signal(SIGTRAP, on_trap, 0);
	join_thread(start_thread(body, NULL, guarded(STACK_SIZE), STACK_SIZE));
	fail("setup: no trap came");
}
