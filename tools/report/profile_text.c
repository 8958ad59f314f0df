/* Functions by their own samples, then with their callees', then the hottest stacks. */
#include "report/report.h"

#include "report/listing.h"
#include "report/tree.h"

#include <stdlib.h>

struct function_sums {
	uint64_t self, total;
	uint32_t active; /* its calls on the path being visited */
};

struct links {
	uint32_t first_child, next_sibling;
};

/* A recursive function's total counts each sample once: only its outermost call on a path adds to it. */
static void add_totals(const struct tree *tree, const struct links *links, const uint64_t *totals,
		       struct function_sums *sums)
{
	for (uint32_t node = links[0].first_child; node;) {
		struct function_sums *sum = &sums[tree->nodes.at[node].label];

		if (!sum->active++)
			sum->total += totals[node];

		uint32_t next = links[node].first_child;

		for (; !next && node; node = tree->nodes.at[node].parent) {
			sums[tree->nodes.at[node].label].active--;
			next = links[node].next_sibling;
		}
		node = next;
	}
}

/* Indexed by label. */
static struct function_sums *sum_functions(const struct tree *tree)
{
	struct function_sums *sums = allocate(tree->labels.pool.strings.count, sizeof *sums);
	struct links *links = allocate(tree->nodes.count, sizeof *links);
	uint64_t *weights = tree_weights(tree, VALUE_COUNT);

	for (size_t node = 1; node < tree->nodes.count; node++)
		sums[tree->nodes.at[node].label].self += weights[node];
	for (uint32_t node = (uint32_t)tree->nodes.count; --node;) {
		const uint32_t parent = tree->nodes.at[node].parent;

		weights[parent] += weights[node];
		links[node].next_sibling = links[parent].first_child;
		links[parent].first_child = node;
	}
	add_totals(tree, links, weights, sums);
	free(weights);
	free(links);
	return sums;
}

static void print_functions(FILE *stream, const struct tree *tree, const struct function_sums *sums, bool by_total,
			    uint64_t all, size_t top)
{
	struct ranked *ranking = allocate(tree->labels.pool.strings.count, sizeof *ranking);
	size_t count = 0;

	for (uint32_t label = 0; label < tree->labels.pool.strings.count; label++) {
		const struct function_sums *sum = &sums[label];

		if (by_total ? sum->total : sum->self)
			ranking[count++] = by_total ? (struct ranked){sum->total, sum->self, label}
						    : (struct ranked){sum->self, sum->total, label};
	}
	rank(ranking, count);
	fprintf(stream, "\nFunctions, %s\n    self   total    samples  function\n",
		by_total ? "with what they call" : "by their own samples");
	for (size_t i = 0; i < count && i < top; i++)
		fprintf(stream, "%8s%8s %10s  %s\n", figure_share(sums[ranking[i].at].self, all).text,
			figure_share(sums[ranking[i].at].total, all).text, figure_number(ranking[i].weight).text,
			label_text(&tree->labels, ranking[i].at));
	print_rest(stream, count, top);
	free(ranking);
}

/* Samples fall on many addresses of one function: the hottest stack stands for all those with its names. */
static void print_stacks(FILE *stream, struct tree *tree, uint64_t all, size_t top)
{
	size_t entry_count, count = 0;
	struct recorded_entry *entries = merge_processes(tree->labels.recording, &entry_count);
	struct ranked *ranking = rank_entries(entries, &entry_count, VALUE_COUNT, VALUE_COUNT);
	uint64_t *weights = tree_weights(tree, VALUE_COUNT);

	for (size_t i = 0; i < entry_count; i++) {
		uint64_t *weight = &weights[tree->node_of_stack[entries[ranking[i].at].stack]];

		if (*weight)
			ranking[count++] = (struct ranked){*weight, 0, ranking[i].at};
		*weight = 0;
	}
	rank(ranking, count);
	fputs("\nHottest stacks, each with its hottest lines\n", stream);
	for (size_t i = 0; i < count && i < top; i++) {
		fprintf(stream, "  %s (%s)\n", figure_share(ranking[i].weight, all).text,
			figure_number(ranking[i].weight).text);
		print_recorded_stack(stream, &tree->labels, &entries[ranking[i].at]);
	}
	print_rest(stream, count, top);
	free(weights);
	free(ranking);
	free(entries);
}

void report_profile_text(FILE *stream, const struct recording *recording, const struct report_options *options)
{
	const uint64_t all = recording_totals(recording).values[VALUE_COUNT];
	struct tree tree;

	print_heading(stream, recording);
	if (!all)
		return;
	tree_init(&tree, recording);

	struct function_sums *sums = sum_functions(&tree);

	print_functions(stream, &tree, sums, false, all, options->top);
	print_functions(stream, &tree, sums, true, all, options->top);
	print_stacks(stream, &tree, all, options->top);
	print_processes(stream, recording, VALUE_COUNT, options->top);
	free(sums);
	tree_free(&tree);
}
