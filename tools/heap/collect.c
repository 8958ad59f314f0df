/* Turns the figures of the traced processes into entries of a recording. */
#include "heap/heap.h"

#include <inttypes.h>
#include <stdlib.h>

struct collection {
	const struct figures *figures;
	const struct verdicts *verdicts; /* NULL without a search */
	uint32_t record_count, judged_count;
	enum search_state state;
	uint64_t phase;
};

/* A process may be stopped between any two of its stores, so a count can be a step behind another. */
static void add_amount(struct recorded_entry *entry, enum recorded_value blocks, struct amount amount)
{
	if (amount.blocks <= 0)
		return;
	entry->values[blocks] += (uint64_t)amount.blocks;
	entry->values[blocks + 1] += amount.bytes > 0 ? (uint64_t)amount.bytes : 0;
}

static void add_tally(struct recorded_entry *entry, enum recorded_value blocks, const struct running_sum *tally)
{
	add_amount(entry, blocks, (struct amount){tally->blocks, tally->bytes});
}

static void add_verdicts(struct recorded_entry *entry, const struct verdicts *verdicts, bool are_doubtful)
{
	const enum recorded_value leaked = are_doubtful ? VALUE_POSSIBLE_BLOCKS : VALUE_LEAKED_BLOCKS;

	add_amount(entry, leaked, verdicts->of[VERDICT_LEAKED]);
	add_amount(entry, leaked, verdicts->of[VERDICT_INDIRECT]);
	if (!are_doubtful)
		add_amount(entry, VALUE_INDIRECT_BLOCKS, verdicts->of[VERDICT_INDIRECT]);
	add_amount(entry, VALUE_POSSIBLE_BLOCKS, verdicts->of[VERDICT_POSSIBLE]);
	add_amount(entry, VALUE_REACHABLE_BLOCKS, verdicts->of[VERDICT_REACHABLE]);
}

static void add_site(struct recording *recording, struct traced *traced, const struct collection *from,
		     uint32_t position)
{
	const struct site *const site = &from->figures->records[position].site;
	const struct site_key key = site_key_at(from->figures, position);
	const struct amount live = site_live(site);
	struct recorded_entry entry = {.process = traced->process, .flags = key.is_mapping ? ENTRY_MAPPED : 0};

	add_tally(&entry, VALUE_COUNT, &site->allocated);
	if (!entry.values[VALUE_COUNT])
		return;
	entry.stack = traced_stack(traced, recording, key.stack);
	entry.stop = key.stack && key.stop < STOP_KINDS ? key.stop : FUW_STOP_FULL;
	add_tally(&entry, VALUE_SHORT_LIVED_BLOCKS, &site->short_lived);
	add_amount(&entry, VALUE_PEAK_BLOCKS, site_at_peak(site, from->phase));
	add_amount(&entry, VALUE_LIVE_BLOCKS, live);
	/* The search starts from mappings, and does not judge them. */
	if (from->state == SEARCH_DONE && key.is_mapping)
		add_amount(&entry, VALUE_REACHABLE_BLOCKS, live);
	else if (from->state != SEARCH_DONE)
		add_amount(&entry, VALUE_UNSCANNED_BLOCKS, live);
	else if (position < from->judged_count && live.blocks)
		add_verdicts(&entry, &from->verdicts[position], may_have_missed_calls(from->figures));
	recording_add_entry(recording, &entry);
	if (!key.stack)
		recording_note(recording,
			       "%" PRIu64
			       " allocations of process %d have no stack: there was no memory or no room for "
			       "more distinct stacks; raise `ulimit -v`, or use a lower --depth",
			       entry.values[VALUE_COUNT], traced->pid);
}

static void find_verdicts(struct collection *collection, const struct heap_run *run, struct traced *traced)
{
	const struct figures *const figures = collection->figures;
	const struct process_findings *const found = findings_of(traced);
	const uint32_t first = figures->first_verdict, count = figures->judged_count;

	collection->state = figures->search;
	if (collection->state == SEARCH_NOT_STARTED && run->session->is_snapshot && traced->running) {
		collection->state = found->state;
		collection->verdicts = found->by_site;
		collection->judged_count = found->count;
	} else if (first <= collection->record_count && count <= collection->record_count - first) {
		collection->verdicts = &figures->records[first].verdicts;
		collection->judged_count = count;
	}
}

/* A signal or an exec ends a process before it can leave the ledger. */
void heap_ended(void *arg, struct traced *traced)
{
	struct ledger *const ledger = ((const struct heap_run *)arg)->session->common;
	struct process_findings *const findings = findings_of(traced);
	uint32_t count;
	const struct figures *const figures = figures_of(traced, &count);

	if (!figures || !ledger || figures->has_left_ledger || figures->uses_own_ledger || findings->has_left_ledger)
		return;
	findings->last_phase = ledger_leave(ledger, figures, count);
	findings->has_left_ledger = true;
}

static uint64_t last_phase_of(const struct heap_run *run, struct traced *traced, const struct figures *figures)
{
	const struct ledger *const ledger = run->session->common;

	if (figures->has_left_ledger)
		return figures->last_phase;
	if (figures->uses_own_ledger || !ledger)
		return figures->own_ledger.phase;
	return findings_of(traced)->has_left_ledger ? findings_of(traced)->last_phase : ledger->phase;
}

void heap_collect(void *arg, struct recording *recording, struct traced *traced)
{
	struct heap_run *const run = arg;
	struct collection collection = {0};
	const size_t first_entry = recording->entries.count;

	collection.figures = figures_of(traced, &collection.record_count);
	if (collection.figures) {
		find_verdicts(&collection, run, traced);
		/* A snapshot's writer leaves the ledger as it is: the session itself will see the process end. */
		if (!traced->running && !run->session->is_snapshot)
			heap_ended(run, traced);
		collection.phase = last_phase_of(run, traced, collection.figures);
		for (uint32_t at = 0; (at = site_from(collection.figures, at)) < collection.record_count; at++)
			add_site(recording, traced, &collection, at);
		heap_add_notes(run, traced, collection.figures, collection.state);
		if (!traced->running)
			APPEND(run->ended,
			       (struct ended_process){first_entry, recording->entries.count, collection.phase,
						      collection.figures->uses_own_ledger});
		if (traced->wait_status != -1)
			timeline_add_end(run, traced);
	}
	free(findings_of(traced)->by_site);
	free(traced->own);
	traced->own = NULL;
}

static void clear_values(struct recording *recording, const struct ended_process *process, enum recorded_value blocks)
{
	for (size_t i = process->first_entry; i < process->entry_end; i++)
		recording->entries.at[i].values[blocks] = recording->entries.at[i].values[blocks + 1] = 0;
}

void heap_complete(void *arg, struct recording *recording)
{
	struct heap_run *const run = arg;
	const struct ledger *const ledger = run->session->common;
	const uint64_t phase = ledger ? ledger->phase : 0;

	for (const struct ended_process *process = run->ended.at; process < run->ended.at + run->ended.count;
	     process++) {
		if (!process->has_own_peak && (process->last_phase + 1) / 2 != (phase + 1) / 2)
			clear_values(recording, process, VALUE_PEAK_BLOCKS);
		if (run->session->is_snapshot)
			clear_values(recording, process, VALUE_LIVE_BLOCKS);
	}
	recording->sample_bytes = run->sample_bytes;
	timeline_note_resident(run);
	run->leaks_are_unknown |= run->session->untraced || run->session->left_running || !recording->processes.count;
	free(run->ended.at);
	run->ended.at = NULL;
	run->ended.count = run->ended.capacity = 0;
}
