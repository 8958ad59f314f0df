#include "preload/heap/search/roots.h"

#include "core/arch/host.h"
#include "fastunwind.h"
#include "preload/heap/trace/tracer.h"

#include <pthread.h>
#include <sys/auxv.h>

enum { LARGEST_GUARD = 1 << 20, GLIBC_HEAP_BYTES = 64 << 20 };

struct roots {
	struct graph *graph;
	struct pages *pages;
	const struct freeze *freeze;
	uint64_t lowest_live;
};

/* How each of the heaps starts that glibc's malloc maps for other threads. */
struct glibc_heap {
	uint64_t arena, previous, size, mapped_size;
};

static bool is_glibc_heap(const struct glibc_heap *heap)
{
	return heap->arena % GLIBC_HEAP_BYTES - sizeof *heap <= 32 && heap->previous % GLIBC_HEAP_BYTES == 0 &&
	       heap->size && heap->size <= heap->mapped_size && heap->mapped_size <= GLIBC_HEAP_BYTES &&
	       heap->mapped_size % PAGE_BYTES == 0;
}

static void mark_glibc_heaps(struct pages *pages, struct range rest)
{
	for (struct range part;;) {
		rest.start = (rest.start + GLIBC_HEAP_BYTES - 1) & -(uint64_t)GLIBC_HEAP_BYTES;
		if (!pages_next_used(pages, &rest, &part))
			return;

		const struct glibc_heap *const heap = (const struct glibc_heap *)part.start;

		if (part.start % GLIBC_HEAP_BYTES == 0 && is_glibc_heap(heap))
			arenas_mark((struct range){part.start, part.start + heap->mapped_size}, true);
	}
}

/* The lowest stack pointer in the range, or its start. */
static uint64_t lowest_live_in(const struct roots *roots, struct range range)
{
	uint64_t lowest = range_holds(range, roots->lowest_live) ? roots->lowest_live : range.end;

	for (size_t i = 0; i < roots->freeze->count; i++)
		if (range_holds((struct range){range.start, lowest}, roots->freeze->threads[i].lowest_live))
			lowest = roots->freeze->threads[i].lowest_live;
	return lowest == range.end ? range.start : lowest;
}

/* The lowest struct thread of a running thread in the range, or its end. */
static uint64_t first_running_thread(const struct roots *roots, struct range range)
{
	const uint64_t own = (uintptr_t)&this_thread, offset = own - host_thread_pointer();

	if (range_holds(range, own))
		range.end = own;
	for (size_t i = 0; i < roots->freeze->count; i++)
		if (range_holds(range, roots->freeze->threads[i].thread_pointer + offset))
			range.end = roots->freeze->threads[i].thread_pointer + offset;
	return range.end;
}

/* The lowest struct thread in the range, or 0. */
__attribute__((no_sanitize("address"))) static uint64_t first_marked_thread(const struct roots *roots,
									    struct range range)
{
	for (struct range part; pages_next_used(roots->pages, &range, &part);)
		for (uint64_t at = part.start; at < part.end; at += sizeof at)
			if (*(const uint64_t *)at == thread_mark(at))
				return at;
	return 0;
}

/*
 * A thread's stack has a guard below it and the thread's variables at its top. glibc keeps the stacks of threads that
 * have ended, and of those only the descriptor counts.
 */
static uint64_t start_above_guard(const struct roots *roots, struct range range)
{
	const uint64_t running = first_running_thread(roots, range);
	const uint64_t ended = first_marked_thread(roots, (struct range){range.start, running});

	if (ended)
		return ended + (pthread_self() - (uintptr_t)&this_thread);
	return running == range.end ? range.start : lowest_live_in(roots, (struct range){range.start, running});
}

/* Older kernels count the end of the executable's data as part of the heap. */
static uint64_t end_of_executable(void)
{
	struct fuw_module module = {.size = sizeof module};

	fuw_module_find((const void *)getauxval(AT_ENTRY), &module);
	return module.end;
}

static void add_mapping(const struct roots *roots, const struct mapping *mapping, const struct mapping *previous)
{
	struct range range = mapping->range;

	switch (mapping->kind) {
	case MAPPING_BREAK:
		if (!range_holds(range, end_of_executable()))
			return;
		range.end = end_of_executable();
		break;
	case MAPPING_MAIN_STACK:
		range.start = lowest_live_in(roots, range);
		break;
	case MAPPING_DATA:
		mark_glibc_heaps(roots->pages, range);
		if (previous->kind == MAPPING_GUARD && previous->range.end == range.start &&
		    range.start - previous->range.start <= LARGEST_GUARD && !arenas_hold(range.start))
			range.start = start_above_guard(roots, range);
		break;
	default:
		return;
	}
	graph_add_root_memory(roots->graph, range);
}

void roots_add(struct graph *graph, struct pages *pages, const struct freeze *freeze, const struct registers *caller)
{
	const struct roots roots = {graph, pages, freeze, caller->value[host_machine()->sp]};

	if (allocator.is_dedicated)
		arenas_mark(allocator.module, true);
	graph_add_roots(graph, caller->value, sizeof caller->value);
	for (size_t i = 0; i < freeze->count; i++) {
		graph_add_roots(graph, &freeze->threads[i].registers, sizeof freeze->threads[i].registers);
		graph_add_roots(graph, freeze->threads[i].vectors, sizeof freeze->threads[i].vectors);
	}
	for (struct mapping mapping, previous = {{0, 0}, MAPPING_OTHER}; pages_next_mapping(pages, &mapping);
	     previous = mapping)
		add_mapping(&roots, &mapping, &previous);
}
