/*
 * An allocator that keeps the stack of every allocation, and ends in a flame graph of what was never freed.
 *
 *	cc -O2 -g leaks.c -o leaks -lfastunwind-symbols -lfastunwind
 *	./leaks && fastunwind report -o leaks.html leaks.rec
 */
#include <fastunwind-symbols.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEPOT_BYTES = 16 << 16, FRAMES = 64 };

struct header {
	_Alignas(max_align_t) size_t size;
	uint32_t stack;
};

static struct fuw_depot *depot;

/* By stack id; 0 gets what a full depot turns away. */
static struct site {
	_Atomic uint64_t count, bytes, live_count, live_bytes;
} sites[DEPOT_BYTES / 16];

static void *traced_malloc(size_t size)
{
	struct header *header = size > SIZE_MAX - sizeof *header ? NULL : malloc(sizeof *header + size);

	if (!header)
		return NULL;
	*header = (struct header){size, fuw_depot_capture(depot, FRAMES)};

	struct site *site = &sites[header->stack];

	site->count++, site->live_count++;
	site->bytes += size, site->live_bytes += size;
	return header + 1;
}

static void traced_free(void *block)
{
	if (!block)
		return;

	struct header *header = (struct header *)block - 1;

	sites[header->stack].live_count--;
	sites[header->stack].live_bytes -= header->size;
	free(header);
}

static void weigh(void *arg, uint32_t id, struct fuw_weight *weight)
{
	(void)arg;
	weight->count = sites[id].count;
	weight->bytes = sites[id].bytes;
	weight->live_count = sites[id].live_count;
	weight->live_bytes = sites[id].live_bytes;
}

int main(void)
{
	const struct fuw_recording_config config = {.size = sizeof config, .kind = FUW_RECORDING_HEAP, .weigh = weigh};
	static void *volatile kept;

	depot = fuw_depot_create(DEPOT_BYTES);
	if (!depot)
		return EXIT_FAILURE;
	traced_free(traced_malloc(1000));
	kept = traced_malloc(300);

	const int status = fuw_write_recording(NULL, "leaks.rec", depot, &config);

	if (status != 0)
		fprintf(stderr, "cannot write leaks.rec: %s\n", strerror(-status));
	return kept && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
