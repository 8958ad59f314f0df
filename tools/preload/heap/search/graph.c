#include "preload/heap/search/graph.h"

#include "preload/heap/search/block_index.h"

/* A child with more leaves than this from its parent does not trace a way through them: see takes_inherited. */
enum { FEW_LEAVES = 1024 };

/* Of a smaller block all pages are read, which is quicker than to ask which were used. */
enum { LARGE_BLOCK = 64 << 10 };

/* The marks are an enum block_verdict plus 1. */
enum mark { MARK_UNSEEN, MARK_LEAKED, MARK_INDIRECT, MARK_POSSIBLE, MARK_REACHABLE };
_Static_assert(MARK_REACHABLE == VERDICT_REACHABLE + 1, "the two are in one order");

/* What waits is kept by leaf, so it needs no room of its own, and the pages are read one by one. */
struct marks {
	uint64_t waiting[LEAF_SLOTS / 64]; /* blocks whose pointers are to be followed */
	struct indexed_leaf *next_waiting;
	bool is_listed;
	uint8_t pairs[LEAF_SLOTS / 2];
};

struct graph {
	struct memory_view *memory;
	const struct inventory *inventory;
	struct block_index index;
	struct indexed_leaf *waiting;
	/* Inherited blocks count as reachable. Then only pages written since the fork can point to one of our own. */
	bool takes_inherited;
	uint32_t fork_filter;
};

/* Where a pointer was found. */
struct referrer {
	enum mark mark;
	struct found_block leader; /* for MARK_INDIRECT: the leaked block that the search started from */
	bool is_libc;
};

static enum mark mark_of(struct found_block found)
{
	return found.leaf->marks->pairs[found.slot / 2] >> found.slot % 2 * 4 & 15;
}

static void set_mark(struct found_block found, enum mark mark)
{
	uint8_t *const pair = &found.leaf->marks->pairs[found.slot / 2];

	*pair = (uint8_t)(found.slot % 2 ? (*pair & 15U) | mark << 4 : (*pair & 0xf0U) | mark);
}

static bool is_inherited(const struct graph *graph, struct found_block found)
{
	return found.leaf->slots[found.slot] >> CODE_BITS < graph->inventory->first_site;
}

static bool is_judged(const struct graph *graph, struct found_block found)
{
	return !graph->takes_inherited || (found.leaf->marks && !is_inherited(graph, found));
}

/* Moves on to the block that starts at or after its slot in the leaf. False when there is none. */
static bool reach_block(struct found_block *found)
{
	while (found->slot <= found->leaf->last_slot && !slot_starts_block(&found->leaf->slots[found->slot]))
		found->slot++;
	return found->slot <= found->leaf->last_slot;
}

static bool has_own_block(const struct graph *graph, struct indexed_leaf *leaf, uint64_t address)
{
	if (!memory_page_passes(graph->memory, address, graph->fork_filter) &&
	    !memory_page_passes(graph->memory, address + sizeof(struct leaf) - 1, graph->fork_filter))
		return false;
	for (struct found_block found = {leaf, 0}; reach_block(&found); found.slot++)
		if (!is_inherited(graph, found))
			return true;
	return false;
}

static void prepare_leaf(void *arg, struct indexed_leaf *leaf, uint64_t address)
{
	struct graph *const graph = arg;

	if (!graph->takes_inherited || has_own_block(graph, leaf, address))
		leaf->marks = memory_scratch(graph->memory, sizeof *leaf->marks);
}

struct graph *graph_create(struct memory_view *memory, const struct inventory *inventory)
{
	struct graph *const graph = memory_scratch(memory, sizeof *graph);
	const uint64_t inherited = inventory->inherited_leaf_count;

	if (!graph)
		return NULL;
	graph->memory = memory;
	graph->inventory = inventory;
	graph->takes_inherited = inherited > FEW_LEAVES && inherited > inventory->leaf_count - inherited;
	if (graph->takes_inherited && inventory->fork_witness &&
	    memory_page_passes(memory, inventory->fork_witness, PAGES_NOT_INHERITED))
		graph->fork_filter = PAGES_NOT_INHERITED;
	block_index_build(&graph->index, memory, inventory, prepare_leaf, graph);
	return memory_has_failed(memory) ? NULL : graph;
}

static void add_waiting(struct graph *graph, struct found_block found)
{
	struct marks *const marks = found.leaf->marks;

	marks->waiting[found.slot / 64] |= UINT64_C(1) << found.slot % 64;
	if (marks->is_listed)
		return;
	marks->is_listed = true;
	marks->next_waiting = graph->waiting;
	graph->waiting = found.leaf;
}

/* Some blocks are known by an address just after a header that describes them. */
static bool points_past_header(const struct graph *graph, struct address_range block, uint64_t offset)
{
	const uint64_t size = block.end - block.start;
	uint64_t header = 0;

	if ((offset != 8 && offset != 16) || !memory_read(graph->memory, block.start, &header, sizeof header) ||
	    !header)
		return false;
	/* A length, or the count of a C++ array; or else the count of a thread's vector of TLS blocks. */
	return offset == 8 ? (size - 8) % header == 0 : size % 16 == 0 && size / 16 - 2 == header;
}

static void follow(struct graph *graph, const struct referrer *source, struct found_block found, uint64_t address)
{
	if (!is_judged(graph, found) || (found.leaf == source->leader.leaf && found.slot == source->leader.slot))
		return;

	const enum mark old = mark_of(found);

	if (old == MARK_REACHABLE)
		return;

	const struct address_range block = found_block_range(found);
	const uint64_t offset = address - block.start;

	/* glibc's malloc points at the header of a free chunk, which begins in the last word of the block before. */
	if (source->is_libc && offset && offset % 16 == 0 && block.end - address <= 8)
		return;

	const bool is_doubtful = source->mark == MARK_REACHABLE && offset && !points_past_header(graph, block, offset);
	const enum mark mark = is_doubtful ? MARK_POSSIBLE : source->mark;

	if (old == MARK_UNSEEN || (old == MARK_POSSIBLE && mark == MARK_REACHABLE))
		add_waiting(graph, found);
	else if (old != MARK_LEAKED)
		return;
	set_mark(found, mark);
}

__attribute__((no_sanitize("address"))) static uint64_t pointer_at(const char *bytes)
{
	return without_tag(*(const uint64_t *)bytes);
}

static void scan(struct graph *graph, const struct referrer *source, const char *bytes, uint64_t size)
{
	for (uint64_t at = 0; at + 8 <= size; at += 8) {
		const uint64_t address = pointer_at(bytes + at);
		const struct found_block found = block_index_find(&graph->index, address);

		if (found.leaf)
			follow(graph, source, found, address);
	}
}

static void scan_block(struct graph *graph, const struct referrer *source, struct address_range rest, uint32_t filter)
{
	struct address_range part;

	if (!filter && rest.end - rest.start < LARGE_BLOCK)
		filter = PAGES_ALL;
	for (const char *bytes; (bytes = memory_next_part(graph->memory, &rest, filter, &part));)
		scan(graph, source, bytes, part.end - part.start);
}

/* jemalloc and mimalloc have four sizes for each doubling, and tcmalloc mostly has more. */
static uint64_t size_class_of(uint64_t size)
{
	return size <= 8 ? 8 : round_up(size, size <= 128 ? 16 : UINT64_C(1) << (61 - __builtin_clzll(size - 1)));
}

/* Where the block may hold pointers. The slack of one that glibc has mapped alone is searched as other memory is. */
static struct address_range usable_range(const struct graph *graph, struct found_block found)
{
	enum { MOST_GLIBC_SLACK = 40, CHUNK_FLAGS = 7 };
	const struct address_range block = found_block_range(found);
	const uint64_t size = block.end - block.start;
	uint64_t usable = size, head;

	if (graph->inventory->slack == SLACK_BY_SIZE_CLASS)
		usable = size_class_of(size);
	else if (graph->inventory->slack == SLACK_BY_GLIBC_HEAD &&
		 memory_read(graph->memory, block.start - sizeof head, &head, sizeof head) &&
		 (head & ~(uint64_t)CHUNK_FLAGS) - sizeof head - size <= MOST_GLIBC_SLACK)
		usable = (head & ~(uint64_t)CHUNK_FLAGS) - sizeof head;
	return (struct address_range){block.start, block.start + usable};
}

static bool take_waiting(struct marks *marks, uint32_t *slot)
{
	for (uint32_t word = 0; word < LEAF_SLOTS / 64; word++) {
		if (marks->waiting[word]) {
			*slot = word * 64 + (uint32_t)__builtin_ctzll(marks->waiting[word]);
			marks->waiting[word] &= marks->waiting[word] - 1;
			return true;
		}
	}
	return false;
}

static void follow_waiting(struct graph *graph, struct found_block leader)
{
	while (graph->waiting) {
		struct found_block found = {graph->waiting, 0};
		struct marks *const marks = found.leaf->marks;

		graph->waiting = marks->next_waiting;
		while (take_waiting(marks, &found.slot)) {
			const struct referrer source = {leader.leaf ? MARK_INDIRECT : mark_of(found), leader, false};

			scan_block(graph, &source, usable_range(graph, found), PAGES_USED);
		}
		marks->is_listed = false;
	}
}

static const struct referrer root = {MARK_REACHABLE, {NULL, 0}, false};

void graph_add_roots(struct graph *graph, const void *words, size_t size)
{
	scan(graph, &root, words, size);
}

void graph_add_root_block(struct graph *graph, uint64_t address)
{
	const struct found_block found = block_index_find(&graph->index, address);

	if (found.leaf)
		follow(graph, &root, found, found_block_range(found).start);
}

void graph_add_root_memory(struct graph *graph, struct address_range rest, uint32_t filter)
{
	struct address_range part;

	rest.start = round_up(rest.start, 8);
	for (const char *bytes; (bytes = memory_next_part(graph->memory, &rest, filter | graph->fork_filter, &part));) {
		const struct referrer source = {MARK_REACHABLE, {NULL, 0}, is_in_libc(graph->inventory, part.start)};
		const struct found_block around = block_index_find(&graph->index, part.start);
		const uint64_t block_end = around.leaf ? round_up(found_block_range(around).end, 8) : part.start;

		if (block_end > rest.start)
			rest.start = block_end;
		for (uint64_t at = block_end; at + 8 <= part.end; at += 8) {
			const uint64_t address = pointer_at(bytes + (at - part.start));
			const struct found_block found = block_index_find(&graph->index, address);

			if (found.leaf && !block_index_find(&graph->index, at).leaf)
				follow(graph, &source, found, address);
		}
	}
}

static void add_inherited_roots(struct graph *graph, struct indexed_leaf *leaf)
{
	const bool was_written = memory_page_passes(graph->memory, leaf->base, graph->fork_filter);

	for (struct found_block found = {leaf, was_written ? 0 : leaf->last_slot}; reach_block(&found); found.slot++)
		if (is_inherited(graph, found))
			scan_block(graph, &root, usable_range(graph, found), graph->fork_filter);
}

static void mark_leaks(struct graph *graph, struct indexed_leaf *leaf)
{
	for (struct found_block found = {leaf, 0}; reach_block(&found); found.slot++) {
		if (mark_of(found) != MARK_UNSEEN || !is_judged(graph, found))
			continue;
		set_mark(found, MARK_LEAKED);
		add_waiting(graph, found);
		follow_waiting(graph, found);
	}
}

static void add_verdicts(const struct graph *graph, struct indexed_leaf *leaf, struct verdicts *by_site,
			 uint32_t site_count)
{
	for (struct found_block found = {leaf, 0}; reach_block(&found); found.slot++) {
		const struct heap_block block = found_block_read(found);
		const uint32_t position = block.site - graph->inventory->first_site;

		if (position >= site_count || mark_of(found) == MARK_UNSEEN)
			continue;

		struct amount *const amount = &by_site[position].of[mark_of(found) - 1];

		amount->blocks++;
		amount->bytes += (int64_t)block.size;
	}
}

static bool has_unreached_block(const struct graph *graph)
{
	for (size_t i = 0; i < graph->index.count; i++)
		for (struct found_block found = {&graph->index.leaves[i], 0}; found.leaf->marks && reach_block(&found);
		     found.slot++)
			if (mark_of(found) != MARK_REACHABLE && is_judged(graph, found))
				return true;
	return false;
}

bool graph_follow_roots(struct graph *graph)
{
	for (size_t i = 0; graph->takes_inherited && i < graph->index.count; i++)
		add_inherited_roots(graph, &graph->index.leaves[i]);
	follow_waiting(graph, root.leader);
	if (!graph->fork_filter || !graph->inventory->has_adopted_block || !has_unreached_block(graph))
		return true;
	graph->fork_filter = PAGES_USED;
	return false;
}

void graph_judge(struct graph *graph, struct verdicts *by_site, uint32_t site_count)
{
	struct indexed_leaf *const first = graph->index.leaves, *const end = first + graph->index.count;

	for (struct indexed_leaf *leaf = first; leaf < end; leaf++)
		if (leaf->marks)
			mark_leaks(graph, leaf);
	for (struct indexed_leaf *leaf = first; leaf < end; leaf++)
		if (leaf->marks)
			add_verdicts(graph, leaf, by_site, site_count);
}
