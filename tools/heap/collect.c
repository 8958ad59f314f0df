#include "heap/collect.h"

#include "preload/heap/figures.h"

#include <inttypes.h>
#include <stdlib.h>

/* A process may be stopped between any two of its stores, so a count can be a step behind another. */
static void add_amount(struct recorded_entry *entry, enum value blocks, const struct amount *amount)
{
	const int64_t count = amount->blocks, bytes = amount->bytes;

	if (count <= 0)
		return;
	entry->values[blocks] += (uint64_t)count;
	entry->values[blocks + 1] += bytes > 0 ? (uint64_t)bytes : 0;
}

static void add_verdicts(struct recorded_entry *entry, const struct verdicts *verdicts)
{
	add_amount(entry, VALUE_LEAKED_BLOCKS, &verdicts->of[VERDICT_LEAKED]);
	add_amount(entry, VALUE_LEAKED_BLOCKS, &verdicts->of[VERDICT_INDIRECT]);
	add_amount(entry, VALUE_INDIRECT_BLOCKS, &verdicts->of[VERDICT_INDIRECT]);
	add_amount(entry, VALUE_POSSIBLE_BLOCKS, &verdicts->of[VERDICT_POSSIBLE]);
	add_amount(entry, VALUE_REACHABLE_BLOCKS, &verdicts->of[VERDICT_REACHABLE]);
}

static const char *why_not_searched(enum search_state state)
{
	switch (state) {
	case SEARCH_UNDER_WAY:
		return "it ended during the search";
	case SEARCH_NO_MEMORY:
		return "the search found no memory; raise `ulimit -v`";
	case SEARCH_NO_PROC:
		return "it could not read its own /proc; mount that, or leave it a free descriptor";
	case SEARCH_THREADS_RUN:
		return "its other threads could not be held still; join them, or allow ptrace and use no debugger";
	default:
		return NULL;
	}
}

static void add_notes(struct heap_outcome *outcome, struct recording *recording, const struct traced *traced)
{
	const struct figures *const figures = traced->area;
	const char *const reason = traced->running ? NULL : why_not_searched(figures->search);

	if (reason)
		recording_note(recording, "process %d was not searched for leaks: %s", traced->pid, reason);
	if (figures->has_own_malloc)
		recording_note(recording,
			       "process %d has malloc in its executable, where it cannot be traced; "
			       "link the allocator as a shared library",
			       traced->pid);
	if (figures->untracked_blocks)
		recording_note(recording,
			       "%" PRIu64 " blocks of process %d are missing from leaks and peak: there was no memory "
			       "to follow them, or they are not aligned to 8 bytes",
			       (uint64_t)figures->untracked_blocks, traced->pid);
	if (!traced->running && figures->search == SEARCH_NOT_STARTED)
		APPEND(outcome->cut_short, traced->process);
	outcome->leaks_are_unknown |= reason || figures->has_own_malloc || figures->untracked_blocks;
}

void heap_collect(void *outcome, struct recording *recording, struct traced *traced)
{
	const struct figures *const figures = traced->area;

	if (traced->area_size < figures_size(0))
		return;

	const size_t capacity = figures_capacity(traced->area_size), claimed = figures->site_end;
	const uint64_t phase = figures->phase;
	const bool was_searched = figures->search == SEARCH_DONE;

	for (size_t i = figures->first_site; i < claimed && i < capacity; i++) {
		const struct site *const site = &figures->sites[i];
		const struct site_key key = site->key;
		struct recorded_entry entry = {.process = traced->process};

		add_amount(&entry, VALUE_COUNT, &site->allocated);
		if (!entry.values[VALUE_COUNT])
			continue;
		entry.stack = traced_stack(traced, recording, key.stack);
		entry.stop = key.stack && key.stop < STOP_KINDS ? key.stop : FUW_STOP_FULL;
		add_amount(&entry, VALUE_PEAK_BLOCKS, site_at_peak(site, phase));
		if (was_searched)
			add_verdicts(&entry, &figures_verdicts(figures, capacity)[i]);
		else
			add_amount(&entry, VALUE_UNSCANNED_BLOCKS, &site->live);
		recording_add_entry(recording, &entry);
		if (!key.stack)
			recording_note(recording,
				       "%" PRIu64
				       " allocations of process %d have no stack: there was no room for more "
				       "distinct stacks; use a lower --depth",
				       entry.values[VALUE_COUNT], traced->pid);
	}
	add_notes(outcome, recording, traced);
}

/* A program that is cut short by exec needs no note if the next one was traced. */
void heap_complete(void *arg, struct recording *recording)
{
	struct heap_outcome *const outcome = arg;
	const struct recorded_process *const processes = recording->processes.at;
	struct index latest = {0};

	for (size_t i = recording->processes.count; i--;)
		index_intern(&latest, processes[i].pid, 0, i);
	for (size_t i = 0; i < outcome->cut_short.count; i++) {
		const uint32_t process = outcome->cut_short.at[i], pid = processes[process].pid;

		if (index_intern(&latest, pid, 0, process) != process)
			continue;
		recording_note(recording,
			       "process %" PRIu32
			       " was not searched for leaks: a signal ended it, or it went on to a program "
			       "that is static, set-uid or without our LD_PRELOAD",
			       pid);
		outcome->leaks_are_unknown |= pid == processes[0].pid;
	}
	outcome->leaks_are_unknown |= !recording->processes.count;
	index_free(&latest);
	free(outcome->cut_short.at);
	outcome->cut_short.at = NULL;
}
