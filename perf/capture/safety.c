/* What safety costs: the same warm capture in different surroundings. Prints `NAME NANOSECONDS` lines. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "contest.h"
#include "descend.h"

enum { USUAL_FRAMES = 38, DEEPEST = 100000, FRAMES_PER_ROUND = 100000, ROUNDS = 10, TURNS = 9, PROBES = 2000 };
enum { FIBER_SIZE = 1 << 20, STACKS = 100000, STACK_SIZE = 4096, RANGES = 10000, RANGE_SIZE = 64 };

static void *pcs[DEEPEST + MAX_FRAMES];
static enum unwinder unwinder = FASTUNWIND;
static size_t frames;
static double least_ns;

static void require(bool done, const char *what)
{
	if (!done) {
		fprintf(stderr, "could not %s\n", what);
		exit(2);
	}
}

static char *map(size_t size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	require(memory != MAP_FAILED, "map memory");
	return memory;
}

static void keep_least(int round, double start, size_t calls)
{
	double ns = (clock_ns() - start) / (double)calls;

	if (!round || ns < least_ns)
		least_ns = ns;
}

static void time_captures(void)
{
	frames = capture_with(unwinder, pcs, COUNT(pcs));

	size_t calls = 1 + FRAMES_PER_ROUND / (frames + 1);

	for (int round = 0; round < (unwinder == FASTUNWIND ? ROUNDS : 2); round++) {
		double start = clock_ns();

		for (size_t i = 0; i < calls; i++)
			capture_with(unwinder, pcs, COUNT(pcs));
		keep_least(round, start, calls);
	}
}

/* The first descent finds how many frames the surroundings add. */
static void time_usual_stack(descent *through)
{
	through(1, time_captures);
	through(1 + USUAL_FRAMES - (int)frames, time_captures);
	require(frames == USUAL_FRAMES, "build the stack");
}

static void fiber_main(void)
{
	time_usual_stack(descend);
}

static void time_on_fiber(const char *name, void *stack)
{
	ucontext_t home, fiber;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = FIBER_SIZE};
	fiber.uc_link = &home;
	makecontext(&fiber, fiber_main, 0);
	swapcontext(&home, &fiber);
	printf("%s %.1f\n", name, least_ns);
}

static void register_other_stacks(void)
{
	char *others = map((size_t)STACKS * STACK_SIZE);

	for (size_t i = 1; i < STACKS; i++)
		require(fuw_stack_register(others + i * STACK_SIZE, STACK_SIZE) == 0, "register a stack");
}

static void time_fibers(void)
{
	char *stack = map(FIBER_SIZE);

	time_on_fiber("unregistered_stack", stack);
	require(fuw_stack_register(stack, FIBER_SIZE) == 0, "register a stack");
	time_on_fiber("registered_stack", stack);
}

static void time_with_ranges(void)
{
	struct fuw_code code = {.size = sizeof code, .length = RANGE_SIZE};
	char *area = map(RANGES * RANGE_SIZE);

	for (size_t i = 0; i < RANGES; i++) {
		code.start = area + i * RANGE_SIZE;
		require(fuw_code_register(&code) == 0, "register code");
	}
	time_usual_stack(descend);
	printf("with_ranges %.1f\n", least_ns);
	for (size_t i = 0; i < RANGES; i++)
		require(fuw_code_unregister(area + i * RANGE_SIZE) == 0, "unregister code");
}

static void time_readable(const char *name, const char *page)
{
	for (int round = 0; round < ROUNDS; round++) {
		double start = clock_ns();

		for (int i = 0; i < PROBES; i++)
			require(fuw_readable(page, 8), "read a page");
		keep_least(round, start, PROBES);
	}
	printf("%s %.2f\n", name, least_ns);
}

static void time_depths(void)
{
	for (unwinder = FASTUNWIND; unwinder < FRAME_POINTERS; unwinder++) {
		for (int depth = DEEPEST / 100; depth <= DEEPEST && takes_part(unwinder); depth *= 10) {
			descend(depth, time_captures);
			require(frames > (size_t)depth, "capture every frame");
			printf("%s_depth%d %.2f\n", unwinder_names[unwinder], depth, least_ns / (double)frames);
		}
	}
}

int main(void)
{
	void *plugin = dlopen("./plugin.so", RTLD_NOW);
	descent *in_plugin = plugin ? (descent *)dlsym(plugin, "descend") : NULL;
	char *page = map(STACK_SIZE);

	require(in_plugin && in_plugin != descend, "load plugin.so");
	open_unwinders();
	register_other_stacks();
	/* In turn, so that a change in the machine's load falls on all alike. */
	for (int turn = 0; turn < TURNS; turn++) {
		time_usual_stack(descend);
		printf("own_stack %.1f\n", least_ns);
		time_usual_stack(in_plugin);
		printf("plugin %.1f\n", least_ns);
		time_with_ranges();
		time_fibers();
	}
	time_readable("probe", page);
	require(fuw_page_cache_enable(true) == 0, "turn on the page cache");
	time_readable("page_cache", page);
	fuw_page_cache_enable(false);
	time_depths();
	return 0;
}
