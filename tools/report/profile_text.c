/* Functions by their own samples, then with their callees', then the hottest stacks. */
#include "report/listing.h"

#include <stdlib.h>

static void print_functions(const struct listing *listing, const struct function_sums *sums, bool by_total,
			    uint64_t all)
{
	struct ranked *ranking = allocate(listing->tree.functions.count, sizeof *ranking);
	size_t count = 0;

	for (uint32_t function = 0; function < listing->tree.functions.count; function++) {
		const struct function_sums *sum = &sums[function];

		if (by_total ? sum->total : sum->self)
			ranking[count++] = by_total ? (struct ranked){sum->total, sum->self, function}
						    : (struct ranked){sum->self, sum->total, function};
	}
	rank(ranking, count);
	fprintf(listing->stream, "\nFunctions, %s\n    self   total    samples  function\n",
		by_total ? "with what they call" : "by their own samples");
	for (size_t i = 0; i < count && i < listing->options->top; i++) {
		const struct function_sums *sum = &sums[ranking[i].at];

		fprintf(listing->stream, "%8s%8s %10s  ", figure_share((uint64_t)sum->self, all).text,
			figure_share((uint64_t)sum->total, all).text, figure_number((uint64_t)ranking[i].weight).text);
		print_function(listing, ranking[i].at);
	}
	print_rest(listing, count);
	free(ranking);
}

/* Samples fall on many addresses of one function: the hottest stack stands for all those with its names. */
static void print_stacks(struct listing *listing, uint64_t all)
{
	size_t count;
	struct ranked *ranking = rank_entries(listing, VALUE_COUNT, VALUE_COUNT, &count);

	rank_by_names(listing, VALUE_COUNT, ranking, &count);
	fputs("\nHottest stacks, each with its hottest lines\n", listing->stream);
	for (size_t i = 0; i < count && i < listing->options->top; i++) {
		const uint64_t samples = (uint64_t)ranking[i].weight;

		fprintf(listing->stream, "  %s (%s)\n", figure_share(samples, all).text, figure_number(samples).text);
		print_recorded_stack(listing, &listing->entries[ranking[i].at]);
	}
	print_rest(listing, count);
	free(ranking);
}

void list_profile(struct listing *listing)
{
	const uint64_t all = recording_totals(listing->recording).values[VALUE_COUNT];

	if (!all)
		return;

	struct function_sums *sums = tree_function_sums(&listing->tree, VALUE_COUNT, SIDE_NEW);

	print_functions(listing, sums, false, all);
	print_functions(listing, sums, true, all);
	print_stacks(listing, all);
	print_tasks(listing, VALUE_COUNT);
	free(sums);
}
