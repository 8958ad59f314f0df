/* What changed since the base: in all, by stack and by function. */
#include "report/listing.h"

#include <stdlib.h>

static void print_changed_stack(struct listing *listing, const struct ranked *item, bool by_names)
{
	const struct recorded_entry *entry = &listing->entries[item->at];
	const struct recording *recording = listing->recording;
	const enum recorded_value value = listing->options->value, other = value ^ 1;

	fprintf(listing->stream, "  %s%s %s", about(recording), figure_change(item->weight).text,
		recording_value_name(recording, value));
	if (!by_names)
		fprintf(listing->stream, ", %s %s%s", figure_change((int64_t)entry->values[other]).text,
			recording_value_name(recording, other), entry->flags & ENTRY_MAPPED ? ", mapped" : "");
	fputc('\n', listing->stream);
	print_recorded_stack(listing, entry);
}

static void print_stacks(struct listing *listing)
{
	const enum recorded_value value = listing->options->value;
	/* Two calls of malloc in one function are two sites, as long as addresses can be compared. */
	const bool by_names = listing->recording->kind != RECORDING_HEAP || listing->options->comparison->code_differs;
	size_t count, grown = 0;
	struct ranked *ranking = rank_entries(listing, value, value, &count);

	if (by_names)
		rank_by_names(listing, value, ranking, &count);
	while (grown < count && ranking[grown].weight > 0)
		grown++;
	fprintf(listing->stream, "\nStacks that grew\n%s", grown ? "" : "  none\n");
	for (size_t i = 0; i < grown && i < listing->options->top; i++)
		print_changed_stack(listing, &ranking[i], by_names);
	print_rest(listing, grown);
	fprintf(listing->stream, "\nStacks that shrank\n%s", grown < count ? "" : "  none\n");
	for (size_t i = 0; i < count - grown && i < listing->options->top; i++)
		print_changed_stack(listing, &ranking[count - 1 - i], by_names);
	print_rest(listing, count - grown);
	free(ranking);
}

static void print_functions(const struct listing *listing, const struct function_sums *before,
			    const struct function_sums *after, bool by_total)
{
	struct ranked *ranking = allocate(listing->tree.functions.count, sizeof *ranking);
	size_t count = 0;

	for (uint32_t at = 0; at < listing->tree.functions.count; at++) {
		const int64_t change = by_total ? after[at].total - before[at].total : after[at].self - before[at].self;

		if (change)
			ranking[count++] = (struct ranked){change < 0 ? -change : change, change, at};
	}
	rank(ranking, count);
	if (count)
		fprintf(listing->stream, "\nFunctions that changed most, %s\n%15s %15s %15s  function\n",
			by_total ? "with what they call" : "by themselves", "change", "base", "new");
	for (size_t i = 0; i < count && i < listing->options->top; i++) {
		const struct function_sums *old = &before[ranking[i].at], *fresh = &after[ranking[i].at];

		fprintf(listing->stream, "%15s %15s %15s  ", figure_change(ranking[i].tiebreak).text,
			figure_number((uint64_t)(by_total ? old->total : old->self)).text,
			figure_number((uint64_t)(by_total ? fresh->total : fresh->self)).text);
		print_function(listing, ranking[i].at);
	}
	print_rest(listing, count);
	free(ranking);
}

void list_difference(struct listing *listing)
{
	const enum recorded_value value = listing->options->value;
	const bool is_heap = listing->recording->kind == RECORDING_HEAP;
	struct function_sums *before = tree_function_sums(&listing->tree, value, SIDE_BASE);
	struct function_sums *after = tree_function_sums(&listing->tree, value, SIDE_NEW);

	fputc('\n', listing->stream);
	print_difference(listing->stream, listing->recording, listing->options->comparison, value);
	if (is_heap)
		print_stacks(listing);
	print_functions(listing, before, after, false);
	print_functions(listing, before, after, true);
	if (!is_heap)
		print_stacks(listing);
	print_tasks(listing, value);
	free(before);
	free(after);
}
