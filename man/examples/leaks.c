/*
 * An allocator that keeps the first ten frames of every allocation, and lists what was never freed.
 *
 *	cc -O2 -g leaks.c -o leaks -lfastunwind && ./leaks | fastunwind symbolize
 */
#include <fastunwind.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEPOT_BYTES = 16 << 16, FRAMES = 10 };

struct header {
	_Alignas(max_align_t) size_t size;
	uint32_t stack;
};

static struct fuw_depot *depot;
static _Atomic size_t live_bytes[DEPOT_BYTES / 16]; /* by stack id; 0 gets what a full depot turns away */

static void *traced_malloc(size_t size)
{
	struct header *header = size > SIZE_MAX - sizeof *header ? NULL : malloc(sizeof *header + size);

	if (!header)
		return NULL;
	*header = (struct header){size, fuw_depot_capture(depot, FRAMES)};
	live_bytes[header->stack] += size;
	return header + 1;
}

static void traced_free(void *block)
{
	if (!block)
		return;

	struct header *header = (struct header *)block - 1;

	live_bytes[header->stack] -= header->size;
	free(header);
}

static void list_leaks(void)
{
	void *pcs[FRAMES];

	for (uint32_t id = 0; (id = fuw_depot_next(depot, id));) {
		if (!live_bytes[id])
			continue;

		struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = FRAMES};

		trace.count = fuw_depot_get(depot, id, pcs, FRAMES);
		trace.stop = trace.count == FRAMES ? FUW_STOP_FULL : FUW_STOP_COMPLETE;
		dprintf(STDOUT_FILENO, "%zu bytes were never freed:\n", live_bytes[id]);
		fuw_write_trace(STDOUT_FILENO, &trace);
	}
}

int main(void)
{
	static void *volatile kept;

	depot = fuw_depot_create(DEPOT_BYTES);
	if (!depot)
		return EXIT_FAILURE;
	traced_free(traced_malloc(1000));
	kept = traced_malloc(300);
	list_leaks();
	return kept ? EXIT_SUCCESS : EXIT_FAILURE;
}
