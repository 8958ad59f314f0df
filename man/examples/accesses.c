/*
 * Counts every load and store of a small program by its call path. -fsanitize=thread makes the compiler announce
 * each access; this file answers in place of the sanitizer's library, so link without that flag.
 *
 *	cc -O1 -g -finstrument-functions -fsanitize=thread -c accesses.c
 *	cc accesses.o -o accesses -lfastunwind-shadow -lfastunwind && ./accesses | fastunwind symbolize
 */
#include <fastunwind-shadow.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* ---- The tool ---- */

#define TOOL __attribute__((no_instrument_function, no_sanitize("thread"), noinline))

enum { DEPOT_BYTES = 16 << 16, FRAMES = 64 };

static struct fuw_depot *depot;
static unsigned long loads[DEPOT_BYTES / 16], stores[DEPOT_BYTES / 16]; /* by stack id */

#define HOOK(name, counts)                                                     \
	TOOL void name(void *address)                                          \
	{                                                                      \
		(void)address;                                                 \
		(counts)[fuw_shadow_id(depot, __builtin_return_address(0))]++; \
	}
#define HOOKS(size) HOOK(__tsan_read##size, loads) HOOK(__tsan_write##size, stores)

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

TOOL void __tsan_func_entry(void *caller)
{
	(void)caller;
}

TOOL void __tsan_func_exit(void *unused)
{
	(void)unused;
}

TOOL void __tsan_init(void)
{
	if (!depot && !(depot = fuw_depot_create(DEPOT_BYTES)))
		abort();
}

TOOL static void print_accesses(void)
{
	void *pcs[FRAMES];

	for (uint32_t id = 0; (id = fuw_depot_next(depot, id));) {
		struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = FRAMES};

		trace.count = fuw_depot_get(depot, id, pcs, FRAMES);
		dprintf(STDOUT_FILENO, "%lu loads and %lu stores at:\n", loads[id], stores[id]);
		fuw_write_trace(STDOUT_FILENO, &trace);
	}
}

/* ---- The program ---- */

__attribute__((noinline)) static void fill(int *numbers, int count, int value)
{
	for (int i = 0; i < count; i++)
		numbers[i] = value + i;
}

__attribute__((noinline)) static int sum(const int *numbers, int count)
{
	int total = 0;

	for (int i = 0; i < count; i++)
		total += numbers[i];
	return total;
}

int main(void)
{
	static int numbers[1000];

	fill(numbers, 500, 0);
	fill(numbers + 500, 500, -499);

	const int total = sum(numbers, 1000);

	print_accesses();
	return total == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
