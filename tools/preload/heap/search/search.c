/* The roots are the registers, and all memory that is not a block, the allocator's, a dead part of a stack or ours. */
#include "preload/heap/search/search.h"

#include "core/arch/host.h"
#include "preload/heap/search/epoll.h"
#include "preload/heap/search/stacks.h"

/* A larger mapping that cannot be accessed is taken for a reservation. */
#define LARGEST_PROTECTED (UINT64_C(1) << 30)

/* How each of the heaps starts that glibc's malloc maps for other threads. Each is aligned to its greatest size. */
struct glibc_heap {
	uint64_t arena, previous, size, mapped_size;
};

/* The usual size, and four huge pages of either kind under the tunable glibc.malloc.hugetlb. */
static const uint64_t glibc_heap_limits[] = {64 << 20, 8 << 20, UINT64_C(4) << 30};

static bool is_glibc_heap(const struct glibc_heap *heap, uint64_t limit)
{
	return heap->arena % limit - sizeof *heap <= 32 && heap->previous % limit == 0 && heap->size &&
	       heap->size <= heap->mapped_size && heap->mapped_size <= limit && heap->mapped_size % PAGE_BYTES == 0;
}

/* Gives the heap that holds the address, or an empty range. It may have been unmapped since a block lay there. */
static struct address_range glibc_heap_at(struct memory_view *memory, uint64_t address)
{
	for (size_t i = 0; i < sizeof glibc_heap_limits / sizeof *glibc_heap_limits; i++) {
		const uint64_t start = address & -glibc_heap_limits[i];
		struct glibc_heap heap;

		if (memory_page_passes(memory, start, PAGES_USED) && memory_read(memory, start, &heap, sizeof heap) &&
		    is_glibc_heap(&heap, glibc_heap_limits[i]))
			return (struct address_range){start, start + heap.mapped_size};
	}
	return (struct address_range){0, 0};
}

static void add_glibc_heaps(struct range_list *excluded, const struct inventory *inventory)
{
	struct range_list signs = {.memory = excluded->memory};
	uint64_t done = 0;

	range_list_add_pages(&signs, &inventory->arena_signs);
	for (size_t i = 0; i < signs.count; i++) {
		for (uint64_t at = done > signs.at[i].start ? done : signs.at[i].start; at < signs.at[i].end;
		     at = done) {
			range_list_add(excluded, glibc_heap_at(excluded->memory, at));
			done = round_up(at + 1, glibc_heap_limits[1]);
		}
	}
}

static void add_chunks(struct range_list *excluded, const struct own_chunk *last)
{
	struct own_chunk chunk;

	for (uint64_t at = (uintptr_t)last;
	     at && memory_read(excluded->memory, at, &chunk, sizeof chunk) && !memory_has_failed(excluded->memory);
	     at = (uintptr_t)chunk.previous)
		range_list_add(excluded, (struct address_range){at, at + chunk.size});
}

/* Scratch room that is mapped after the list was made is not in it. */
static struct range_list list_excluded(const struct leak_search *search, struct listed_mappings mappings)
{
	struct range_list excluded = {.memory = search->memory};

	add_chunks(&excluded, memory_last_chunk(search->memory));
	add_chunks(&excluded, search->inventory->last_chunk);
	range_list_add(&excluded, search->inventory->allocator);
	range_list_add_pages(&excluded, &search->inventory->arenas);
	add_glibc_heaps(&excluded, search->inventory);
	stacks_add_dead(&excluded, search, mappings);
	range_list_sort(&excluded);
	return excluded;
}

/* What of a mapping may hold the program's pointers. */
static struct address_range part_to_search(const struct leak_search *search, const struct listed_mapping *mapping)
{
	const struct address_range range = mapping->range, none = {0, 0};

	if (mapping->kind == MAPPING_OTHER)
		return none;
	/* Older kernels count the end of the executable's data as part of the heap. */
	if (mapping->kind == MAPPING_BREAK)
		return range_holds(range, search->inventory->program_end)
			       ? (struct address_range){range.start, search->inventory->program_end}
			       : none;
	if (mapping->is_writable)
		return range;
	if (mapping->kind == MAPPING_ANONYMOUS && mapping->is_readable && range.end - range.start <= LARGEST_PROTECTED)
		return range;
	/* The program may have written there, and then protected it. Only the page map tells that from a file's data.
	 */
	return memory_knows_pages(search->memory) &&
			       (mapping->is_readable || range.end - range.start <= LARGEST_PROTECTED)
		       ? range
		       : none;
}

static void add_mappings(struct graph *graph, const struct leak_search *search, struct listed_mappings mappings,
			 struct range_list excluded)
{
	uint64_t excluded_end = 0;
	size_t next = 0;

	for (const struct listed_mapping *mapping = mappings.at; mapping < mappings.at + mappings.count; mapping++) {
		const uint32_t filter = mapping->kind == MAPPING_SHARED ? PAGES_CACHED_TOO : PAGES_NOT_FILES;
		struct address_range rest = part_to_search(search, mapping);

		for (;; next++) {
			const bool is_last = next == excluded.count || excluded.at[next].start >= rest.end;

			if (rest.start < excluded_end)
				rest.start = excluded_end;
			graph_add_root_memory(
				graph, (struct address_range){rest.start, is_last ? rest.end : excluded.at[next].start},
				filter);
			if (is_last)
				break;
			if (excluded_end < excluded.at[next].end)
				excluded_end = excluded.at[next].end;
		}
	}
}

static void add_program_break(struct graph *graph, const struct leak_search *search)
{
	struct range_list pages = {.memory = search->memory};

	range_list_add_pages(&pages, &search->inventory->program_break);
	for (size_t i = 0; i < pages.count; i++)
		graph_add_root_memory(graph, pages.at[i], PAGES_USED);
}

static void add_registers(struct graph *graph, const struct leak_search *search, const struct stopped_thread *thread)
{
	graph_add_roots(graph, thread->registers.value, sizeof thread->registers.value);
	graph_add_root_block(graph, thread->registers.value[host_machine()->sp]);
	if (thread_is_amid_function(search, thread))
		graph_add_roots(graph, thread->vectors, thread->vector_bytes);
}

bool search_must_wait(const struct leak_search *search)
{
	for (size_t i = 0; i < search->thread_count; i++) {
		const uint64_t address = search->threads[i].thread_pointer + search->inventory->thread_offset;
		struct traced_thread thread;

		if (memory_read(search->memory, address, &thread, sizeof thread) &&
		    thread.mark == thread_mark(address + offsetof(struct traced_thread, mark)) && thread.is_moving)
			return true;
	}
	return false;
}

void search_run(const struct leak_search *search, struct verdicts *by_site, uint32_t site_count)
{
	const struct listed_mappings mappings = mappings_list(search->memory);
	struct graph *const graph = mappings.count ? graph_create(search->memory, search->inventory) : NULL;

	if (!graph) {
		memory_fail(search->memory, SEARCH_NO_PROC);
		return;
	}
	for (size_t i = 0; i < search->thread_count; i++)
		add_registers(graph, search, &search->threads[i]);
	epoll_add_roots(graph, search->memory);

	const struct range_list excluded = list_excluded(search, mappings);

	do {
		add_mappings(graph, search, mappings, excluded);
		add_program_break(graph, search);
	} while (!graph_follow_roots(graph));
	if (!memory_has_failed(search->memory))
		graph_judge(graph, by_site, site_count);
}
