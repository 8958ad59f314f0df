/* What is live in a snapshot, then leaks, the owners of the peak, the busiest call sites, and the heap over time. */
#include "report/listing.h"

#include <stdlib.h>

struct heap_section {
	const char *title;
	enum recorded_value blocks;
	bool ranks_by_blocks, shown_when_empty;
};

static const struct heap_section live = {"Live: blocks that were not yet freed", VALUE_LIVE_BLOCKS, false, true};

static const struct heap_section sections[] = {
	{"Leaks: blocks that nothing reachable points to", VALUE_LEAKED_BLOCKS, false, true},
	{"Possible leaks: blocks with pointers only into their middle", VALUE_POSSIBLE_BLOCKS, false, false},
	{"Not freed: blocks of processes whose memory was not searched", VALUE_UNSCANNED_BLOCKS, false, false},
	{"Still reachable: blocks that were never freed, but are pointed to", VALUE_REACHABLE_BLOCKS, false, false},
	{"Peak: who owned the heap when it was largest", VALUE_PEAK_BLOCKS, false, true},
	{"Busiest call sites, by number of allocations", VALUE_COUNT, true, true},
	{"Short-lived: blocks freed before their thread's next allocation", VALUE_SHORT_LIVED_BLOCKS, true, false},
};

static void print_site(struct listing *listing, const struct recorded_entry *entry, enum recorded_value blocks,
		       struct figure share)
{
	FILE *stream = listing->stream;

	fprintf(stream, "  %s%s (%s)%s", about(listing->recording), figure_blocks(entry->values, blocks).text,
		share.text, entry->flags & ENTRY_MAPPED ? ", mapped" : "");
	if (blocks == VALUE_LEAKED_BLOCKS && entry->values[VALUE_INDIRECT_BLOCKS])
		fprintf(stream, ", of which %s through other leaked blocks",
			figure_blocks(entry->values, VALUE_INDIRECT_BLOCKS).text);
	if (blocks == VALUE_SHORT_LIVED_BLOCKS)
		fprintf(stream, ", %s of this site's allocations",
			figure_share(entry->values[blocks], entry->values[VALUE_COUNT]).text);
	fputc('\n', stream);
	print_recorded_stack(listing, entry);
}

static void print_section(struct listing *listing, const struct heap_section *section, const uint64_t *totals)
{
	const enum recorded_value blocks = section->blocks, bytes = blocks + 1,
				  first = section->ranks_by_blocks ? blocks : bytes;
	size_t count;
	struct ranked *ranking = rank_entries(listing, first, section->ranks_by_blocks ? bytes : blocks, &count);
	/* "None" would mislead where nothing was searched. */
	const bool unknown = blocks == VALUE_LEAKED_BLOCKS && totals[VALUE_UNSCANNED_BLOCKS];

	if (count || (section->shown_when_empty && !unknown))
		fprintf(listing->stream, "\n%s\n%s", section->title, count ? "" : "  none\n");
	for (size_t i = 0; i < count && i < listing->options->top; i++) {
		const struct recorded_entry *entry = &listing->entries[ranking[i].at];

		print_site(listing, entry, blocks, figure_share(entry->values[first], totals[first]));
	}
	print_rest(listing, count);
	free(ranking);
}

static void print_timeline(const struct listing *listing)
{
	enum { MOST_LINES = 10 };
	const size_t count = listing->recording->moments.count, lines = count < MOST_LINES ? count : MOST_LINES;

	if (count < 2)
		return;
	fprintf(listing->stream, "\nOver time; the HTML page has a chart by call site\n%12s %17s %17s\n", "seconds",
		"live_bytes", "resident_bytes");
	for (size_t i = 0; i < lines; i++) {
		const struct recorded_moment *moment = &listing->recording->moments.at[i * (count - 1) / (lines - 1)];

		fprintf(listing->stream, "%12.3f %17s %17s\n", (double)moment->time_ns / 1e9,
			figure_number(moment->live_bytes).text, figure_number(moment->resident_bytes).text);
	}
}

void list_heap(struct listing *listing)
{
	const struct totals totals = recording_totals(listing->recording);
	const enum recorded_value value = listing->options->value;
	const bool opens_on_live =
		listing->recording->is_snapshot || value == VALUE_LIVE_BLOCKS || value == VALUE_LIVE_BYTES;

	if (opens_on_live)
		print_section(listing, &live, totals.values);
	for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
		if (!opens_on_live || sections[i].blocks != VALUE_UNSCANNED_BLOCKS ||
		    totals.values[VALUE_UNSCANNED_BLOCKS] != totals.values[VALUE_LIVE_BLOCKS])
			print_section(listing, &sections[i], totals.values);
	print_timeline(listing);
	print_tasks(listing, value);
}
