/* Leaks first, then the owners of the peak, then the busiest call sites. */
#include "report/report.h"

#include "report/listing.h"

#include <stdlib.h>

struct heap_section {
	const char *title;
	enum value blocks;
	bool shown_when_empty;
};

static const struct heap_section sections[] = {
	{"Leaks: blocks that nothing reachable points to", VALUE_LEAKED_BLOCKS, true},
	{"Possible leaks: blocks with pointers only into their middle", VALUE_POSSIBLE_BLOCKS, false},
	{"Not freed: blocks of processes whose memory was not searched", VALUE_UNSCANNED_BLOCKS, false},
	{"Still reachable: blocks that were never freed, but are pointed to", VALUE_REACHABLE_BLOCKS, false},
	{"Peak: who owned the heap when it was largest", VALUE_PEAK_BLOCKS, true},
	{"Busiest call sites, by number of allocations", VALUE_COUNT, true},
};

static void print_section(FILE *stream, struct labels *labels, const struct heap_section *section,
			  const struct recorded_entry *entries, size_t count, size_t top)
{
	const enum value blocks = section->blocks, bytes = blocks + 1;
	const enum value first = blocks == VALUE_COUNT ? blocks : bytes;
	const struct totals totals = recording_totals(labels->recording);
	struct ranked *ranking = rank_entries(entries, &count, first, first == blocks ? bytes : blocks);
	/* "None" would mislead where nothing was searched. */
	const bool unknown = blocks == VALUE_LEAKED_BLOCKS && totals.values[VALUE_UNSCANNED_BLOCKS];

	if (count || (section->shown_when_empty && !unknown))
		fprintf(stream, "\n%s\n%s", section->title, count ? "" : "  none\n");
	for (size_t i = 0; i < count && i < top; i++) {
		const struct recorded_entry *entry = &entries[ranking[i].at];

		fprintf(stream, "  %s (%s)", figure_blocks(entry->values, blocks).text,
			figure_share(entry->values[first], totals.values[first]).text);
		if (blocks == VALUE_LEAKED_BLOCKS && entry->values[VALUE_INDIRECT_BLOCKS])
			fprintf(stream, ", of which %s through other leaked blocks",
				figure_blocks(entry->values, VALUE_INDIRECT_BLOCKS).text);
		fputc('\n', stream);
		print_recorded_stack(stream, labels, entry);
	}
	print_rest(stream, count, top);
	free(ranking);
}

void report_heap_text(FILE *stream, const struct recording *recording, const struct report_options *options)
{
	size_t count;
	struct recorded_entry *entries = merge_processes(recording, &count);
	struct labels labels;

	labels_init(&labels, recording);
	print_heading(stream, recording);
	for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
		print_section(stream, &labels, &sections[i], entries, count, options->top);
	print_processes(stream, recording, VALUE_BYTES, options->top);
	labels_free(&labels);
	free(entries);
}
