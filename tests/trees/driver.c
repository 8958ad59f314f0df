/* usage: tree SEED. Holds each level of the unwinder against glibc's backtrace(), in a process of its own. */
#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "self/capture/batch.h"
#include "tests/trees/tree.h"

enum { CHECKS = 500, DEPTH = 22, STACK_SIZE = 64 << 20 };
enum level { TRACE_CACHE, RULE_CACHE, EH_FRAME, ALL_LEVELS };

struct stack {
	size_t count;
	void *pcs[MAX_FRAMES];
};

static const char *const level_names[] = {"trace cache", "rule cache", ".eh_frame", "all levels"};
static enum level level;
static uint64_t seed, state;
static long checks;

uint32_t draw(uint32_t limit)
{
	state = state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(state >> 33) % limit;
}

void fail(const char *what)
{
	printf("%s (%s, check %ld)\n", what, level_names[level], checks);
	exit(1);
}

/* Fills `truth` with glibc's frames from `first` on, which leaves out ours and a sanitizer's. */
static void ask_glibc(struct stack *truth, const void *first)
{
	size_t total = (size_t)backtrace(truth->pcs, MAX_FRAMES), start = 0;

	while (start < total && truth->pcs[start] != first)
		start++;
	if (start == total || total == MAX_FRAMES)
		fail("setup: glibc lacks the caller, or the stack is too deep");
	truth->count = total - start;
	memmove(truth->pcs, truth->pcs + start, truth->count * sizeof *truth->pcs);
	checks++;
}

static void compare(const char *call, void *const *got, size_t count, void *const *truth, size_t true_count)
{
	if (count == true_count && !memcmp(got, truth, count * sizeof *got))
		return;
	for (size_t i = 0; i < count || i < true_count; i++)
		printf("#%-3zu got %-16p glibc %p\n", i, i < count ? got[i] : NULL, i < true_count ? truth[i] : NULL);
	fail(call);
}

static void *pc_of(const ucontext_t *context)
{
#if defined(__x86_64__)
	return (void *)context->uc_mcontext.gregs[REG_RIP];
#else
	return (void *)context->uc_mcontext.pc;
#endif
}

static bool is_tested(enum level which)
{
	return level == which || level == ALL_LEVELS;
}

/* One full-form capture, whose own first frame is left out unless it starts from a context. */
static inline __attribute__((always_inline)) void check_full_form(const struct stack *truth, const void *ucontext,
								  uintptr_t *sps, size_t skip, size_t max)
{
	void *pcs[MAX_FRAMES];
	size_t left = truth->count - skip;
	struct fuw_trace trace = {
		.size = sizeof trace, .pcs = pcs, .max = max, .skip = skip + !ucontext, .context = ucontext};

	trace.sps = sps;
	if (fuw_capture(&trace))
		fail("fuw_capture failed");
	compare("fuw_capture differs", pcs, trace.count, truth->pcs + skip, left < max ? left : max);
	if (trace.stop != (left > max ? FUW_STOP_FULL : FUW_STOP_COMPLETE))
		fail("fuw_capture gave the wrong reason to stop");
}

static FRAME void check_all_registers(const struct stack *truth, const ucontext_t *interrupted, uintptr_t *sps)
{
	static ucontext_t here;
	void *pcs[MAX_FRAMES];
	struct batch batch = {.pcs = pcs, .max = MAX_FRAMES, .skip = interrupted ? 0 : 2, .all_registers = true};
	struct walk_point first, next;

	batch.sps = sps;
	getcontext(&here);
	point_at_context(&first, interrupted ? interrupted : &here);
	first.flags = interrupted ? FUW_FRAME_INTERRUPTED : 0;
	fuw_private_walk_batch(&batch, &first, &next);
	if (batch.stop != FUW_STOP_COMPLETE)
		fail("the walk with all registers failed");
	compare("the walk with all registers differs", pcs, batch.count, truth->pcs, truth->count);
}

static inline __attribute__((always_inline)) void check_levels(const void *ucontext, const void *first)
{
	static struct stack truth;
	static void *pcs[MAX_FRAMES];
	static uintptr_t cached_sps[MAX_FRAMES], slow_sps[MAX_FRAMES];
	size_t own = !ucontext;

	ask_glibc(&truth, first);

	size_t skip = draw(2), max = 1 + draw((uint32_t)truth.count + 1);

	if (is_tested(TRACE_CACHE)) {
		size_t count = own ? fuw_backtrace(pcs, MAX_FRAMES) : fuw_backtrace_context(ucontext, pcs, MAX_FRAMES);

		compare("fuw_backtrace differs", pcs + own, count - own, truth.pcs, truth.count);
		check_full_form(&truth, ucontext, NULL, skip, max);
	}
	if (is_tested(RULE_CACHE))
		check_full_form(&truth, ucontext, cached_sps, 0, MAX_FRAMES);
	if (is_tested(EH_FRAME))
		check_all_registers(&truth, ucontext, slow_sps);
	if (level == ALL_LEVELS && memcmp(cached_sps, slow_sps, truth.count * sizeof *slow_sps) != 0)
		fail("the levels disagree on a stack pointer");
}

FRAME void check_stack(void)
{
	check_levels(NULL, __builtin_return_address(0));
}

FRAME void check_context(const void *ucontext)
{
	check_levels(ucontext, pc_of(ucontext));
}

FRAME void check_captured(void *const *pcs, size_t count)
{
	static struct stack truth;

	ask_glibc(&truth, __builtin_return_address(0));
	compare("fuw_backtrace differs on a twin", pcs + 1, count - 1, truth.pcs + 1, truth.count - 1);
}

/* The same trees twice, first cold and then warm. */
static void *walk_all(void *arg)
{
	for (int round = 0; round < 2; round++) {
		state = seed;
		for (long end = checks + CHECKS; checks < end;)
			walk_tree(DEPTH);
	}
	if (level == TRACE_CACHE)
		walk_twins();
	return arg;
}

static void walk_in_thread(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	if (pthread_create(&thread, &attributes, walk_all, NULL) || pthread_join(thread, NULL))
		fail("setup: no thread");
	pthread_attr_destroy(&attributes);
}

int main(int argc, char **argv)
{
	struct fuw_module program = {.size = sizeof program};
	int status = 0;

	seed = argc > 1 ? strtoull(argv[1], NULL, 0) : 1;
	if (getenv("FASTUNWIND_PATH") &&
	    (fuw_module_find((void *)main, &program) || program.table_state != FUW_TABLE_FILE))
		fail("the program's table is not in use");
	for (level = TRACE_CACHE; level <= ALL_LEVELS && !status; level++, seed += 1000) {
		if (!fork()) {
			if (level == ALL_LEVELS)
				walk_in_thread();
			else
				walk_all(NULL);
			return 0;
		}
		if (wait(&status) < 0 || WIFSIGNALED(status))
			fail("a child was killed");
	}
	return status != 0;
}
