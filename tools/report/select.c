#include "report/select.h"

#include "common/message.h"
#include "common/number.h"
#include "report/combine.h"
#include "report/labels.h"
#include "report/summary.h"
#include "symbols/shorten.h"

#include <errno.h>
#include <fnmatch.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum { KERNEL_NAME_LENGTH = 15, MOST_SUGGESTIONS = 8 };

static bool thread_matches(const struct recording *recording, const struct recorded_thread *thread, const char *wanted)
{
	const char *name = recording->strings.at[thread->name];
	uint64_t tid;

	if (parse_number(wanted, 0, UINT32_MAX, &tid) && tid == thread->tid)
		return true;
	/* The kernel cuts the name that the program gave. */
	if (strlen(name) == KERNEL_NAME_LENGTH && strncmp(name, wanted, KERNEL_NAME_LENGTH) == 0)
		return true;
	return strcmp(name, wanted) == 0 || fnmatch(wanted, name, 0) == 0;
}

static void refuse_thread(const struct recording *recording, const char *name, const char *wanted)
{
	struct text_buffer buffer;
	FILE *stream = text_buffer_open(&buffer);

	for (size_t i = 1; i < recording->threads.count && i <= MOST_SUGGESTIONS; i++)
		fprintf(stream, "%s%s (%u)", i > 1 ? ", " : "", recording->strings.at[recording->threads.at[i].name],
			recording->threads.at[i].tid);

	char *known = text_buffer_close(&buffer);

	if (*known)
		message("%s has no thread %s; it has %s%s", name, wanted, known,
			recording->threads.count - 1 > MOST_SUGGESTIONS ? " and more, which --top 0 lists" : "");
	else
		message("%s does not tell threads apart; leave out --thread", name);
	free(known);
}

static bool mark_threads(const struct selection *selection, const struct recording *recording, const char *name,
			 bool is_base, bool *marks)
{
	memset(marks, !selection->threads.count, recording->threads.count);
	for (size_t i = 0; i < selection->threads.count; i++) {
		bool found = is_base && recording->threads.count > 1;

		for (size_t at = 1; at < recording->threads.count; at++)
			if (thread_matches(recording, &recording->threads.at[at], selection->threads.at[i]))
				found = marks[at] = true;
		if (!found) {
			refuse_thread(recording, name, selection->threads.at[i]);
			return false;
		}
	}
	return true;
}

static bool mark_processes(const struct selection *selection, const struct recording *recording, const char *name,
			   bool is_base, bool *marks)
{
	memset(marks, !selection->pids.count, recording->processes.count);
	for (size_t i = 0; i < selection->pids.count; i++) {
		bool found = is_base;

		for (size_t at = 0; at < recording->processes.count; at++)
			if (recording->processes.at[at].pid == selection->pids.at[i])
				found = marks[at] = true;
		if (found)
			continue;
		if (recording->processes.count == 1)
			message("%s has no process %u; its one process is %u", name, selection->pids.at[i],
				recording->processes.at[0].pid);
		else
			message("%s has no process %u; its text report lists those that it has", name,
				selection->pids.at[i]);
		return false;
	}
	return true;
}

/* A name that was copied from a report matches, though it be shortened, or full of what a regular expression reads. */
static void mark_labels(const struct labels *labels, const char *focus, bool *marks)
{
	regex_t expression;
	const int status = regcomp(&expression, focus, REG_EXTENDED | REG_NOSUB);

	if (status == REG_ESPACE)
		out_of_memory();
	for (uint32_t label = 1; label < labels->pool.strings.count; label++) {
		const char *text = label_text(labels, label);
		char *shortened = format_string("%s", text);

		fuw_shorten_name(shortened);
		errno = 0;
		marks[label] |= strstr(text, focus) || strstr(shortened, focus) ||
				(status == 0 && regexec(&expression, text, 0, NULL, 0) == 0);
		/* glibc's regexec() reports any failure as no match. */
		if (errno == ENOMEM)
			out_of_memory();
		free(shortened);
	}
	if (status == 0)
		regfree(&expression);
}

static void mark_stacks(const struct selection *selection, const struct recording *recording, bool *marks)
{
	memset(marks, !selection->focuses.count, recording->stacks.count);
	if (!selection->focuses.count)
		return;

	struct labels labels;

	labels_init(&labels, recording);
	for (size_t i = 0; i < recording->frames.count; i++)
		for (uint32_t level = 0; level < frame_levels(&recording->frames.at[i]); level++)
			label_for_frame(&labels, &recording->frames.at[i], level);

	bool *matching = allocate(labels.pool.strings.count, sizeof *matching);
	bool *frames = allocate(recording->frames.count, sizeof *frames);

	for (size_t i = 0; i < selection->focuses.count; i++)
		mark_labels(&labels, selection->focuses.at[i], matching);
	for (size_t i = 0; i < recording->frames.count; i++)
		for (uint32_t level = 0; level < frame_levels(&recording->frames.at[i]); level++)
			frames[i] |= matching[label_for_frame(&labels, &recording->frames.at[i], level)];
	for (size_t i = 1; i < recording->stacks.count; i++)
		marks[i] = marks[recording->stacks.at[i].caller] || frames[recording->stacks.at[i].frame];
	free(frames);
	free(matching);
	labels_free(&labels);
}

/* How many of a sample's periods begin before a time. Ranges that meet therefore share no period and lose none. */
static uint32_t periods_before(const struct recorded_sample *sample, uint64_t period_ns, uint64_t time_ns)
{
	const uint64_t count = time_ns > sample->time_ns ? (time_ns - sample->time_ns - 1) / period_ns + 1 : 0;

	return count < sample->weight ? (uint32_t)count : sample->weight;
}

static void cut_samples(const struct selection *selection, struct recording *recording)
{
	uint64_t untimed = recording_totals(recording).values[VALUE_COUNT];

	for (size_t i = 0; i < recording->entries.count; i++)
		recording->entries.at[i].values[VALUE_COUNT] = 0;
	for (size_t i = 0; i < recording->samples.count; i++) {
		struct recorded_sample *sample = &recording->samples.at[i];
		const uint32_t early = periods_before(sample, recording->period_ns, selection->from_ns);

		untimed -= sample->weight;
		sample->weight = periods_before(sample, recording->period_ns, selection->to_ns) - early;
		sample->time_ns += early * recording->period_ns;
		recording->entries.at[sample->entry].values[VALUE_COUNT] += sample->weight;
	}
	if (untimed)
		recording_note(recording, "%s samples have no time, and are left out", figure_number(untimed).text);
}

static void cut_moments(const struct selection *selection, struct recording *recording)
{
	size_t kept = 0;

	for (size_t i = 0; i < recording->moments.count; i++)
		if (recording->moments.at[i].time_ns >= selection->from_ns &&
		    recording->moments.at[i].time_ns < selection->to_ns)
			recording->moments.at[kept++] = recording->moments.at[i];
	recording->moments.count = kept;
	recording_note(recording, "--from and --to cut only a heap's timeline; for the stacks of a stretch of time, "
				  "compare two snapshots with --base");
}

bool selection_limits_time(const struct selection *selection)
{
	return selection->from_ns || selection->to_ns != END_OF_TIME;
}

static bool cut_time(const struct selection *selection, struct recording *recording, const char *name)
{
	if (!selection_limits_time(selection))
		return true;
	if (recording->samples.count) {
		cut_samples(selection, recording);
	} else if (recording->moments.count) {
		cut_moments(selection, recording);
	} else if (recording->entries.count) {
		message("%s holds no times; leave out --from and --to, or record it again", name);
		return false;
	}
	return true;
}

static void drop_unmarked(struct recording *recording, const bool *processes, const bool *threads, const bool *stacks)
{
	bool has_all_tasks = true;

	for (size_t i = 0; i < recording->entries.count; i++) {
		struct recorded_entry *entry = &recording->entries.at[i];
		const bool is_of_task = processes[entry->process] && threads[entry->thread];

		has_all_tasks &= is_of_task;
		if (!is_of_task || !stacks[entry->stack])
			memset(entry->values, 0, sizeof entry->values);
	}
	for (size_t i = 0; i < recording->samples.count; i++)
		if (!recording->entries.at[recording->samples.at[i].entry].values[VALUE_COUNT])
			recording->samples.at[i].weight = 0;
	for (size_t i = 0; i < recording->holdings.count; i++)
		if (!stacks[recording->holdings.at[i].stack])
			recording->holdings.at[i].bytes = 0;
	if (!has_all_tasks && recording->moments.count) {
		recording->moments.count = recording->holdings.count = 0;
		recording_note(recording, "the timeline is left out, since it is that of all processes and threads");
	}
}

static void note_selection(const struct selection *selection, struct recording *recording, uint64_t kept, uint64_t all)
{
	struct text_buffer buffer;
	FILE *stream = text_buffer_open(&buffer);

	for (size_t i = 0; i < selection->pids.count; i++)
		fprintf(stream, " --process %u", selection->pids.at[i]);
	for (size_t i = 0; i < selection->threads.count; i++)
		fprintf(stream, " --thread %s", selection->threads.at[i]);
	if (selection->from_ns)
		fprintf(stream, " --from %.9g", (double)selection->from_ns / 1e9);
	if (selection->to_ns != END_OF_TIME)
		fprintf(stream, " --to %.9g", (double)selection->to_ns / 1e9);
	for (size_t i = 0; i < selection->focuses.count; i++)
		fprintf(stream, " --focus %s", selection->focuses.at[i]);

	char *options = text_buffer_close(&buffer);

	recording_note(recording, "%s of %s %s (%s) are selected by%s", figure_number(kept).text,
		       figure_number(all).text, recording->kind == RECORDING_HEAP ? "allocations" : "samples",
		       figure_share(kept, all).text, options);
	free(options);
}

bool selection_apply(const struct selection *selection, struct recording *recording, const char *name, bool is_base)
{
	if (!selection->threads.count && !selection->pids.count && !selection->focuses.count &&
	    !selection_limits_time(selection))
		return true;

	const uint64_t all = recording_totals(recording).values[VALUE_COUNT];
	bool *processes = allocate(recording->processes.count, sizeof *processes);
	bool *threads = allocate(recording->threads.count, sizeof *threads);
	bool *stacks = allocate(recording->stacks.count, sizeof *stacks);
	const bool applies = mark_processes(selection, recording, name, is_base, processes) &&
			     mark_threads(selection, recording, name, is_base, threads) &&
			     cut_time(selection, recording, name);

	if (applies) {
		mark_stacks(selection, recording, stacks);
		drop_unmarked(recording, processes, threads, stacks);
		recording_prune(recording);

		const uint64_t kept = recording_totals(recording).values[VALUE_COUNT];

		recording->unselected = all - kept;
		note_selection(selection, recording, kept, all);
		if (all && !recording->entries.count)
			message("nothing in %s passes the filters; widen them", name);
	}
	free(processes);
	free(threads);
	free(stacks);
	return applies;
}

void selection_free(struct selection *selection)
{
	free(selection->threads.at);
	free(selection->pids.at);
	free(selection->focuses.at);
}
