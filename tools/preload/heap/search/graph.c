#include "preload/heap/search/graph.h"

#include "fastunwind.h"
#include "preload/heap/own_memory.h"
#include "preload/heap/trace/blocks.h"

#include <gnu/libc-version.h>

enum { UNSEEN = VERDICT_KINDS, MOST_BLOCKS_IN_PAGE = PAGE_BYTES / 8 + 1, MOST_HINTS = 1 << 24 };

/* A hint that several pages share. */
#define SEARCH_ALL UINT32_MAX

struct node {
	uint64_t start : ADDRESS_BITS;
	uint64_t verdict : 8;	  /* enum verdict, or UNSEEN */
	uint64_t is_readable : 1; /* it is small, and all of it has been probed */
	struct block block;
};

struct graph {
	size_t size;
	struct pages *pages;
	struct range libc, extent;
	size_t count, page_count, waiting_count, hint_count;
	struct node *nodes; /* in the order of their addresses */
	uint32_t *waiting;  /* nodes whose pointers are to be followed; each comes at most twice */
	uint32_t *hints;    /* by page number, wrapped: 0, or 1 + the first node in that page */
};

/* Where a pointer was found. */
struct source {
	enum verdict verdict;
	const struct node *leader; /* for VERDICT_INDIRECT: the leaked block that the search started from */
	bool is_libc;
};

static uint64_t end_of(const struct node *node)
{
	return (uint64_t)node->start + (block_size(node->block) ? block_size(node->block) : 1);
}

static void count_block(void *arg, uint64_t address, struct block block)
{
	struct graph *const graph = arg;

	graph->count++;
	graph->page_count += block_size(block) / PAGE_BYTES + (address / PAGE_BYTES != graph->extent.end / PAGE_BYTES);
	graph->extent.end = address;
}

static void add_node(void *arg, uint64_t address, struct block block)
{
	struct graph *const graph = arg;
	struct node *const node = &graph->nodes[graph->count++];

	*node = (struct node){address % (UINT64_C(1) << ADDRESS_BITS), UNSEEN, 0, block};

	const uint64_t first = address / PAGE_BYTES, last = (end_of(node) - 1) / PAGE_BYTES;
	const bool follows = graph->count > 1 && (graph->extent.end - 1) / PAGE_BYTES >= first;

	node->is_readable = last - first <= 1 && pages_can_read(graph->pages, address) &&
			    pages_can_read(graph->pages, end_of(node) - 1);
	for (uint64_t page = first + follows; page <= last && page - first <= graph->hint_count; page++) {
		uint32_t *const hint = &graph->hints[page & (graph->hint_count - 1)];

		*hint = *hint || last - first >= graph->hint_count ? SEARCH_ALL : (uint32_t)graph->count;
	}
	graph->extent = (struct range){graph->nodes[0].start, end_of(node)};
}

struct graph *graph_create(struct pages *pages)
{
	struct graph plan = {.hint_count = 1 << 16};
	struct fuw_module libc = {.size = sizeof libc};

	blocks_visit(count_block, &plan);
	while (plan.hint_count < 4 * plan.page_count && plan.hint_count < MOST_HINTS)
		plan.hint_count *= 2;

	const size_t size = sizeof plan + plan.count * (sizeof *plan.nodes + 2 * sizeof *plan.waiting) +
			    plan.hint_count * sizeof *plan.hints;
	struct graph *const graph = plan.count < INT32_MAX ? own_map(size) : NULL;

	if (!graph)
		return NULL;
	fuw_module_find(gnu_get_libc_version(), &libc);
	*graph = (struct graph){.size = size, .pages = pages, .libc = {libc.start, libc.end}};
	graph->hint_count = plan.hint_count;
	graph->nodes = (struct node *)(graph + 1);
	graph->waiting = (uint32_t *)(graph->nodes + plan.count);
	graph->hints = graph->waiting + 2 * plan.count;
	blocks_visit(add_node, graph);
	return graph;
}

void graph_free(struct graph *graph)
{
	raw_unmap(graph, graph->size);
}

/* The first of the nodes from low to high that starts above the address, or high. */
static size_t first_above(const struct graph *graph, uint64_t address, size_t low, size_t high)
{
	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (graph->nodes[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct node *node_at(const struct graph *graph, uint64_t address)
{
	const uint32_t hint = graph->hints[address / PAGE_BYTES & (graph->hint_count - 1)];

	if (!hint)
		return NULL;

	const size_t low = hint == SEARCH_ALL ? 0 : hint - 1;
	const size_t high = hint == SEARCH_ALL || graph->count - low < MOST_BLOCKS_IN_PAGE ? graph->count
											   : low + MOST_BLOCKS_IN_PAGE;
	const size_t above = first_above(graph, address, low, high);

	return above > low && address < end_of(&graph->nodes[above - 1]) ? &graph->nodes[above - 1] : NULL;
}

/* Some blocks are known by an address just after a header that describes them. */
static bool points_past_header(const struct node *node, uint64_t offset)
{
	const uint64_t *const header = (const uint64_t *)(uint64_t)node->start, size = block_size(node->block);

	if ((offset != 8 && offset != 16) || !(node->is_readable || fuw_readable(header, sizeof *header)) || !*header)
		return false;
	/* A length, or the count of a C++ array; or else the count of a thread's vector of TLS blocks. */
	return offset == 8 ? (size - 8) % *header == 0 : size % 16 == 0 && size / 16 - 2 == *header;
}

static enum verdict verdict_through(const struct source *source, const struct node *node, uint64_t offset)
{
	if (source->verdict != VERDICT_REACHABLE || !offset)
		return source->verdict;
	return points_past_header(node, offset) ? VERDICT_REACHABLE : VERDICT_POSSIBLE;
}

static void follow(struct graph *graph, const struct source *source, struct node *node, uint64_t offset)
{
	if (node->verdict == VERDICT_REACHABLE || node == source->leader)
		return;
	/* glibc's malloc points at the header of a free chunk, which begins in the last word of the block before. */
	if (source->is_libc && offset && offset % 16 == 0 && block_size(node->block) - offset <= 8)
		return;

	const enum verdict verdict = verdict_through(source, node, offset);

	if (node->verdict == UNSEEN || (node->verdict == VERDICT_POSSIBLE && verdict == VERDICT_REACHABLE))
		graph->waiting[graph->waiting_count++] = (uint32_t)(node - graph->nodes);
	else if (node->verdict != VERDICT_LEAKED)
		return;
	node->verdict = verdict % VERDICT_KINDS;
}

__attribute__((no_sanitize("address"))) static void scan(struct graph *graph, const struct source *source,
							 struct range range)
{
	for (uint64_t at = (range.start + 7) & ~UINT64_C(7); at + 8 <= range.end; at += 8) {
		const uint64_t address = without_tag(*(const uint64_t *)at);
		struct node *const node = range_holds(graph->extent, address) ? node_at(graph, address) : NULL;

		if (node)
			follow(graph, source, node, address - node->start);
	}
}

static void scan_used(struct graph *graph, const struct source *source, struct range range)
{
	for (struct range part; pages_next_used(graph->pages, &range, &part);)
		scan(graph, source, part);
}

static void follow_waiting(struct graph *graph, const struct node *leader)
{
	while (graph->waiting_count) {
		const struct node *const node = &graph->nodes[graph->waiting[--graph->waiting_count]];
		const struct source source = {leader ? VERDICT_INDIRECT : (enum verdict)node->verdict, leader, false};
		const struct range range = {node->start, end_of(node)};

		if (node->is_readable)
			scan(graph, &source, range);
		else
			scan_used(graph, &source, range);
	}
}

void graph_add_roots(struct graph *graph, const void *words, size_t size)
{
	const struct source source = {VERDICT_REACHABLE, NULL, false};

	scan(graph, &source, (struct range){(uintptr_t)words, (uintptr_t)words + size});
}

static void add_root_gap(struct graph *graph, struct range gap)
{
	for (struct range part; pages_next_used(graph->pages, &gap, &part);) {
		const struct source source = {VERDICT_REACHABLE, NULL, range_holds(graph->libc, part.start)};

		if (!arenas_hold(part.start))
			scan(graph, &source, part);
	}
}

void graph_add_root_memory(struct graph *graph, struct range range)
{
	const size_t above = first_above(graph, range.start, 0, graph->count);

	for (size_t i = above ? above - 1 : 0; i < graph->count && graph->nodes[i].start < range.end; i++) {
		add_root_gap(graph, (struct range){range.start, graph->nodes[i].start});
		if (range.start < end_of(&graph->nodes[i]))
			range.start = end_of(&graph->nodes[i]);
	}
	add_root_gap(graph, range);
}

void graph_judge(struct graph *graph, struct verdicts *by_site, uint32_t first_site)
{
	follow_waiting(graph, NULL);
	for (size_t i = 0; i < graph->count; i++) {
		if (graph->nodes[i].verdict != UNSEEN)
			continue;
		graph->nodes[i].verdict = VERDICT_LEAKED;
		graph->waiting[graph->waiting_count++] = (uint32_t)i;
		follow_waiting(graph, &graph->nodes[i]);
	}
	for (const struct node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
		if (block_site(node->block) < first_site)
			continue;

		struct amount *const amount = &by_site[block_site(node->block)].of[node->verdict];

		amount->blocks++;
		amount->bytes += (int64_t)block_size(node->block);
	}
}
