#include "report/listing.h"

#include "common/text.h"
#include "symbols/shorten.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void print_rest(const struct listing *listing, size_t count)
{
	if (count > listing->options->top)
		fprintf(listing->stream, "  ... and %s more; --top 0 lists all\n",
			figure_number(count - listing->options->top).text);
}

static struct figure figure_weight(const struct listing *listing, int64_t weight)
{
	return listing->options->comparison ? figure_change(weight) : figure_number((uint64_t)weight);
}

/* A loss counts as much as a gain. The weight itself becomes the tiebreak. */
static void rank_by_size(struct ranked *items, size_t count)
{
	for (size_t i = 0; i < count; i++)
		items[i] = (struct ranked){llabs(items[i].weight), items[i].weight, items[i].at};
	rank(items, count);
}

static void print_threads(const struct listing *listing, enum recorded_value value)
{
	const struct recording *recording = listing->recording;
	const size_t count = recording->threads.count - 1;

	if (count < 2)
		return;

	struct ranked *ranking = allocate(count, sizeof *ranking);

	for (uint32_t i = 0; i < count; i++)
		ranking[i].at = i + 1;
	for (size_t i = 0; i < recording->entries.count; i++)
		if (recording->entries.at[i].thread)
			ranking[recording->entries.at[i].thread - 1].weight +=
				(int64_t)recording->entries.at[i].values[value];
	rank_by_size(ranking, count);
	fprintf(listing->stream, "\nThreads\n%17s %8s %8s  name\n", recording_value_name(recording, value), "pid",
		"tid");
	for (size_t i = 0; i < count && i < listing->options->top; i++) {
		const struct recorded_thread *thread = &recording->threads.at[ranking[i].at];

		fprintf(listing->stream, "%17s %8u %8u  ", figure_weight(listing, ranking[i].tiebreak).text,
			recording->processes.at[thread->process].pid, thread->tid);
		print_text(listing->stream, recording->strings.at[thread->name]);
		fputc('\n', listing->stream);
	}
	print_rest(listing, count);
	free(ranking);
}

static void print_processes(const struct listing *listing, enum recorded_value value)
{
	const struct recording *recording = listing->recording;
	const size_t count = recording->processes.count;

	if (count < 2)
		return;

	struct ranked *ranking = allocate(count, sizeof *ranking);

	for (uint32_t i = 0; i < count; i++)
		ranking[i].at = i;
	for (size_t i = 0; i < recording->entries.count; i++)
		ranking[recording->entries.at[i].process].weight += (int64_t)recording->entries.at[i].values[value];
	rank_by_size(ranking, count);
	fprintf(listing->stream, "\nProcesses\n%17s %8s  command\n", recording_value_name(recording, value), "pid");
	for (size_t i = 0; i < count && i < listing->options->top; i++) {
		const struct recorded_process *process = &recording->processes.at[ranking[i].at];

		fprintf(listing->stream, "%17s %8u  ", figure_weight(listing, ranking[i].tiebreak).text, process->pid);
		print_text(listing->stream, recording->strings.at[process->command]);
		fputc('\n', listing->stream);
	}
	print_rest(listing, count);
	free(ranking);
}

void print_tasks(const struct listing *listing, enum recorded_value value)
{
	print_threads(listing, value);
	print_processes(listing, value);
}

/* Names are shortened only here, so that functions that come out alike are still counted apart. */
static void print_name(const struct listing *listing, uint32_t label, uint32_t module)
{
	char *name = format_string("%s", label_text(&listing->tree.labels, label));

	if (!listing->options->full_names)
		fuw_shorten_name(name);
	fputs(name, listing->stream);
	if (listing->recording->modules.at[module].kind == CODE_KERNEL && *name != '[')
		fputs(" " KERNEL_LABEL, listing->stream);
	free(name);
}

void print_function(const struct listing *listing, uint32_t function)
{
	print_name(listing, listing->tree.functions.at[function].label, listing->tree.functions.at[function].module);
	fputc('\n', listing->stream);
}

static void print_level(struct listing *listing, const struct recorded_frame *frame, uint32_t level)
{
	const struct recording *recording = listing->recording;
	const struct recorded_module *module = &recording->modules.at[frame->module];
	const struct recorded_line *line = frame->line_count ? &recording->lines.at[frame->first_line + level] : NULL;
	struct labels *labels = &listing->tree.labels;
	FILE *stream = listing->stream;

	fputs("      ", stream);
	print_name(listing, label_for_frame(labels, frame, level), frame->module);
	if (line && line->file) {
		fprintf(stream, " at %s", label_text(labels, label_for_string(labels, line->file)));
		if (line->line)
			fprintf(stream, ":%u", line->line);
	} else if (!line && (frame->offset || !frame->module)) {
		fprintf(stream, " at 0x%" PRIx64, frame->address);
	} else if (frame->module && module->kind == CODE_FILE && frame->address && frame_has_address(frame) && line &&
		   line->function) {
		fputs(" in ", stream);
		print_text(stream, basename(recording->strings.at[module->path]));
		fprintf(stream, "+0x%" PRIx64, frame->address);
	}
	fputs(level + 1 < frame->line_count ? " (inlined)\n" : "\n", stream);
}

void print_recorded_stack(struct listing *listing, const struct recorded_entry *entry)
{
	const struct recording *recording = listing->recording;

	for (uint32_t stack = entry->stack; stack; stack = recording->stacks.at[stack].caller) {
		const struct recorded_frame *frame = &recording->frames.at[recording->stacks.at[stack].frame];

		for (uint32_t level = 0; level < frame_levels(frame); level++)
			print_level(listing, frame, level);
	}
	if (!entry->stack || entry->flags & ENTRY_NO_STACK)
		fputs("      " NO_STACK_LABEL "\n", listing->stream);
	else if (entry->stop != FUW_STOP_COMPLETE)
		fprintf(listing->stream, "      (stopped at %s)\n", stop_phrase(entry->stop));
}

struct ranked *rank_entries(const struct listing *listing, enum recorded_value first, enum recorded_value second,
			    size_t *count)
{
	struct ranked *ranking = allocate(listing->entry_count, sizeof *ranking);

	*count = 0;
	for (uint32_t i = 0; i < listing->entry_count; i++) {
		const uint64_t *values = listing->entries[i].values;

		if (values[first] || values[second])
			ranking[(*count)++] = (struct ranked){(int64_t)values[first], (int64_t)values[second], i};
	}
	rank(ranking, *count);
	return ranking;
}

void rank_by_names(const struct listing *listing, enum recorded_value value, struct ranked *ranking, size_t *count)
{
	int64_t *weights = tree_weights(&listing->tree, value, SIDE_DIFFERENCE);
	size_t kept = 0;

	for (size_t i = 0; i < *count; i++) {
		int64_t *weight = &weights[listing->tree.node_of_stack[listing->entries[ranking[i].at].stack]];

		/* What shrank is shown by an entry that shrank. */
		if (*weight && (*weight < 0) == (ranking[i].weight < 0)) {
			ranking[kept++] = (struct ranked){*weight, 0, ranking[i].at};
			*weight = 0;
		}
	}
	rank(ranking, *count = kept);
	free(weights);
}

void report_text(FILE *stream, const struct recording *recording, const struct report_options *options)
{
	struct listing listing = {.stream = stream, .recording = recording, .options = options};
	const struct recording newer = without_base(recording, options->comparison);

	print_caveat(stream, "Warning: ", &newer);
	fputs(recording->kind == RECORDING_HEAP ? "Heap of " : "Profile of ", stream);
	print_text(stream, recording->strings.at[recording->command]);
	fputc('\n', stream);
	print_summary(stream, "  ", &newer, SIZE_MAX);
	tree_init(&listing.tree, recording);
	listing.entries = merge_entries(recording, MERGE_TASKS, &listing.entry_count);
	(options->comparison		     ? list_difference
	 : recording->kind == RECORDING_HEAP ? list_heap
					     : list_profile)(&listing);
	free(listing.entries);
	tree_free(&listing.tree);
}
