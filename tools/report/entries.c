#include "report/entries.h"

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
	if (count)
		qsort(items, count, sizeof *items, compare_ranked);
}

struct recorded_entry *merge_entries(const struct recording *recording, enum merging merging, size_t *count)
{
	static const uint64_t zeros[VALUE_KINDS];
	RECORDED(struct recorded_entry) merged = {0};
	struct index tasks = {0}, positions = {0};

	for (size_t i = 0; i < recording->entries.count; i++) {
		struct recorded_entry entry = recording->entries.at[i];

		if (merging == MERGE_TASKS) {
			entry.process = entry.thread = 0;
			entry.flags &= ENTRY_MAPPED | ENTRY_NO_STACK;
		}

		const uint64_t task = index_intern(&tasks, entry.process, entry.thread, tasks.count);
		const uint32_t at =
			index_intern(&positions, task << 32 | entry.stack, entry.flags << 8 | entry.stop, merged.count);

		if (at >= merged.count)
			APPEND(merged, entry);
		else
			for (size_t value = 0; value < VALUE_KINDS; value++)
				merged.at[at].values[value] += entry.values[value];
	}
	*count = 0;
	for (size_t i = 0; i < merged.count; i++)
		if (memcmp(merged.at[i].values, zeros, sizeof zeros) != 0)
			merged.at[(*count)++] = merged.at[i];
	index_free(&tasks);
	index_free(&positions);
	return merged.at;
}

static int compare_times(const void *left, const void *right)
{
	const struct recorded_sample *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (a->entry > b->entry) - (a->entry < b->entry);
}

static int compare_tracks(const void *left, const void *right)
{
	const struct track *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return (a->first_entry > b->first_entry) - (a->first_entry < b->first_entry);
}

/* Gives each entry's track. */
static uint32_t *count_tracks(struct tracks *tracks, const struct recording *recording, enum recorded_value value)
{
	uint32_t *track_of = allocate(recording->entries.count, sizeof *track_of);
	struct index positions = {0};

	for (size_t i = 0; i < recording->entries.count; i++) {
		const struct recorded_entry *entry = &recording->entries.at[i];

		track_of[i] = index_intern(&positions, entry->process, entry->thread, tracks->list.count);
		if (track_of[i] == tracks->list.count)
			APPEND(tracks->list, (struct track){.process = entry->process, .thread = entry->thread});
		tracks->list.at[track_of[i]].weight += (int64_t)entry->values[value];
		tracks->list.at[track_of[i]].entry_count++;
	}
	for (size_t i = 0; i < recording->samples.count; i++)
		tracks->list.at[track_of[recording->samples.at[i].entry]].sample_count++;
	index_free(&positions);
	return track_of;
}

void tracks_init(struct tracks *tracks, const struct recording *recording, enum recorded_value value)
{
	*tracks = (struct tracks){.entries = allocate(recording->entries.count, sizeof *tracks->entries),
				  .samples = allocate(recording->samples.count, sizeof *tracks->samples)};
	tracks->list.at = reserve(NULL, &tracks->list.capacity, 1, sizeof *tracks->list.at);

	uint32_t *track_of = count_tracks(tracks, recording, value);
	struct track *list = tracks->list.at;

	/* Each track's part is filled from its end, which leaves these at its start. */
	for (size_t i = 0, entries = 0, samples = 0; i < tracks->list.count; i++) {
		list[i].first_entry = entries += list[i].entry_count;
		list[i].first_sample = samples += list[i].sample_count;
	}
	for (size_t i = recording->entries.count; i--;)
		tracks->entries[--list[track_of[i]].first_entry] = (uint32_t)i;
	for (size_t i = recording->samples.count; i--;)
		tracks->samples[--list[track_of[recording->samples.at[i].entry]].first_sample] =
			recording->samples.at[i];
	for (size_t i = 0; i < tracks->list.count; i++)
		qsort(tracks->samples + list[i].first_sample, list[i].sample_count, sizeof *tracks->samples,
		      compare_times);
	qsort(list, tracks->list.count, sizeof *list, compare_tracks);
	free(track_of);
}

void tracks_free(struct tracks *tracks)
{
	free(tracks->list.at);
	free(tracks->entries);
	free(tracks->samples);
}

char *track_name(const struct recording *recording, const struct track *track)
{
	const struct recorded_thread *thread = &recording->threads.at[track->thread];
	const struct recorded_process *process = &recording->processes.at[track->process];

	return format_string("%.200s (%u)", recording->strings.at[thread->name ? thread->name : process->command],
			     track->thread ? thread->tid : process->pid);
}
