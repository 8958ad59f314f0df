#include "report/listing.h"

#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	if (a->tiebreak != b->tiebreak)
		return a->tiebreak > b->tiebreak ? -1 : 1;
	return (a->at > b->at) - (a->at < b->at);
}

void rank(struct ranked *items, size_t count)
{
	qsort(items, count, sizeof *items, compare_ranked);
}

void print_heading(FILE *stream, const struct recording *recording)
{
	fputs(recording->kind == RECORDING_HEAP ? "Heap of " : "Profile of ", stream);
	print_text(stream, recording->strings.at[recording->command]);
	fputc('\n', stream);
	print_summary(stream, "  ", recording, SIZE_MAX);
}

void print_rest(FILE *stream, size_t count, size_t shown)
{
	if (count > shown)
		fprintf(stream, "  ... and %s more; --top 0 lists all\n", figure_number(count - shown).text);
}

void print_processes(FILE *stream, const struct recording *recording, enum value value, size_t top)
{
	const size_t count = recording->processes.count;

	if (count < 2)
		return;

	struct ranked *ranking = allocate(count, sizeof *ranking);

	for (uint32_t i = 0; i < count; i++)
		ranking[i].at = i;
	for (size_t i = 0; i < recording->entries.count; i++)
		ranking[recording->entries.at[i].process].weight += recording->entries.at[i].values[value];
	rank(ranking, count);
	fprintf(stream, "\nProcesses\n%17s %8s  command\n", recording_value_name(recording, value), "pid");
	for (size_t i = 0; i < count && i < top; i++) {
		const struct recorded_process *process = &recording->processes.at[ranking[i].at];

		fprintf(stream, "%17s %8u  ", figure_number(ranking[i].weight).text, process->pid);
		print_text(stream, recording->strings.at[process->command]);
		fputc('\n', stream);
	}
	print_rest(stream, count, top);
	free(ranking);
}

static void print_level(FILE *stream, struct labels *labels, const struct recorded_frame *frame, uint32_t level)
{
	const struct recording *recording = labels->recording;
	const struct recorded_line *line = frame->line_count ? &recording->lines.at[frame->first_line + level] : NULL;

	fprintf(stream, "      %s", label_text(labels, label_for_frame(labels, frame, level)));
	if (line && line->file) {
		fprintf(stream, " at %s", label_text(labels, label_for_string(labels, line->file)));
		if (line->line)
			fprintf(stream, ":%u", line->line);
	} else if (frame->offset) {
		fprintf(stream, " at 0x%" PRIx64, frame->address);
	} else if (frame->module && frame->address && line && line->function) {
		fputs(" in ", stream);
		print_text(stream, basename(recording->strings.at[recording->modules.at[frame->module].path]));
		fprintf(stream, "+0x%" PRIx64, frame->address);
	}
	fputs(level + 1 < frame->line_count ? " (inlined)\n" : "\n", stream);
}

void print_recorded_stack(FILE *stream, struct labels *labels, const struct recorded_entry *entry)
{
	const struct recording *recording = labels->recording;

	if (!entry->stack)
		fputs("      " NO_STACK_LABEL "\n", stream);
	for (uint32_t stack = entry->stack; stack; stack = recording->stacks.at[stack].caller) {
		const struct recorded_frame *frame = &recording->frames.at[recording->stacks.at[stack].frame];

		for (uint32_t level = 0; level < frame_levels(frame); level++)
			print_level(stream, labels, frame, level);
	}
	if (entry->stop != FUW_STOP_COMPLETE)
		fprintf(stream, "      (stopped at %s)\n", stop_phrase(entry->stop));
}

struct recorded_entry *merge_processes(const struct recording *recording, size_t *count)
{
	struct recorded_entry *merged = allocate(recording->entries.count, sizeof *merged);
	struct index index = {0};

	for (size_t i = 0; i < recording->entries.count; i++) {
		const struct recorded_entry *entry = &recording->entries.at[i];
		struct recorded_entry *sum = &merged[index_intern(&index, entry->stack, entry->stop, index.count)];

		sum->stack = entry->stack;
		sum->stop = entry->stop;
		for (size_t value = 0; value < VALUE_KINDS; value++)
			sum->values[value] += entry->values[value];
	}
	*count = index.count;
	index_free(&index);
	return merged;
}

struct ranked *rank_entries(const struct recorded_entry *entries, size_t *count, enum value first, enum value second)
{
	struct ranked *ranking = allocate(*count, sizeof *ranking);
	size_t kept = 0;

	for (uint32_t i = 0; i < *count; i++)
		if (entries[i].values[first] || entries[i].values[second])
			ranking[kept++] = (struct ranked){entries[i].values[first], entries[i].values[second], i};
	rank(ranking, kept);
	*count = kept;
	return ranking;
}
