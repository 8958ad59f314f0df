/*
 * Searches running processes for leaks, from outside. Nothing is sent to them and no code runs in them, so an idle one
 * can be searched too, and one goes on as it was if we are killed.
 */
#include "heap/heap.h"

#include "core/arch/host.h"
#include "core/base/sleep.h"
#include "preload/heap/search/search.h"
#include "target/pause.h"
#include "target/proc.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ATTEMPTS = 200 };

struct outside_search {
	struct traced *traced;
	uint64_t inventory;
	struct process_findings *found;
	struct tracer tracer;
	struct target *target;
	RECORDED(struct stopped_thread) threads;
	uint32_t attempts;
};

static bool hold_thread(struct outside_search *search, pid_t tid)
{
	struct fuw_snapshot snapshot = {.size = sizeof snapshot};
	const enum pause_result result = tracer_pause(&search->tracer, tid, &snapshot);

	if (result != PAUSE_HELD)
		return result == PAUSE_GONE;
	APPEND(search->threads, (struct stopped_thread){.tid = tid,
							.signal = search->tracer.held_signal,
							.vectors = allocate(1, VECTOR_BYTES)});
	return stopped_thread_read(&search->threads.at[search->threads.count - 1]);
}

/* Threads start others until they are stopped. */
static bool hold_threads(struct outside_search *search)
{
	struct index seen = {0};
	size_t seen_count = 0;
	bool are_held = true;

	for (size_t before = SIZE_MAX; are_held && before != seen_count;) {
		size_t count = 0;
		pid_t *const tids = proc_list_threads(search->traced->pid, &count);

		before = seen_count;
		for (size_t i = 0; i < count && are_held; i++) {
			if (index_intern(&seen, (uint64_t)tids[i], 0, seen_count) != seen_count)
				continue;
			seen_count++;
			are_held = hold_thread(search, tids[i]);
		}
		free(tids);
	}
	index_free(&seen);
	return are_held && search->threads.count;
}

static void release_threads(struct outside_search *search)
{
	for (size_t i = 0; i < search->threads.count; i++) {
		search->tracer.held = search->threads.at[i].tid;
		search->tracer.held_signal = search->threads.at[i].signal;
		tracer_resume(&search->tracer);
		free(search->threads.at[i].vectors);
	}
	search->threads.count = 0;
}

static void walk(void *target, const struct stopped_thread *thread, struct fuw_trace *trace)
{
	struct fuw_snapshot snapshot = {
		.size = sizeof snapshot,
		.read = target_read,
		.read_arg = target,
		.pc = thread->registers.pc,
		.known = thread->registers.known,
		.vector_bytes = thread->registers.vector_granules * UINT64_C(8),
	};

	memcpy(snapshot.registers, thread->registers.value, HOST_REGISTER_COUNT * sizeof *snapshot.registers);
	target_walk(target, &snapshot, trace);
}

static enum search_state search_held(struct outside_search *outside)
{
	struct leak_search search = {
		memory_open(outside->threads.at[0].tid, 0),
		NULL,
		outside->threads.at,
		outside->threads.count,
		walk,
		outside->target,
	};

	if (!search.memory)
		return SEARCH_NO_MEMORY;
	if (!memory_has_failed(search.memory))
		search.inventory = memory_keep(search.memory, outside->inventory, sizeof *search.inventory);
	if (search.inventory && !search.inventory->main_stack)
		memory_fail(search.memory, SEARCH_NOT_STARTED);
	if (!memory_has_failed(search.memory) && search_must_wait(&search))
		memory_fail(search.memory, SEARCH_IN_REALLOC);
	if (!memory_has_failed(search.memory)) {
		const struct figures *const figures = outside->traced->area;
		const uint32_t count = figures->record_count < MOST_RECORDS ? figures->record_count : MOST_RECORDS;

		free(outside->found->by_site);
		outside->found->by_site = allocate(count, sizeof *outside->found->by_site);
		outside->found->count = count;
		target_read_mappings(outside->target);
		search_run(&search, outside->found->by_site, count);
	}
	return memory_close(search.memory);
}

static bool attempt_search(void *arg)
{
	struct outside_search *const search = arg;
	const enum search_state state = hold_threads(search) ? search_held(search) : SEARCH_THREADS_RUN;

	release_threads(search);
	search->found->state = state;
	if (state != SEARCH_IN_REALLOC || ++search->attempts == MOST_ATTEMPTS)
		return false;
	sleep_ns(NS_PER_MS);
	return true;
}

static void forget_verdicts(void *unused, struct traced *traced)
{
	struct process_findings *const found = findings_of(traced);

	(void)unused;
	free(found->by_site);
	found->by_site = NULL;
	found->count = 0;
	found->state = SEARCH_NOT_STARTED;
}

static void search_process(void *arg, struct traced *traced)
{
	const struct session *const session = ((const struct heap_run *)arg)->session;
	struct ledger *const ledger = session->common;
	uint32_t count;
	const struct figures *const figures = figures_of(traced, &count);

	if (!figures || !figures->inventory || figures->search != SEARCH_NOT_STARTED)
		return;

	struct outside_search search = {
		.traced = traced,
		.inventory = figures->inventory,
		.found = findings_of(traced),
		.tracer.pid = traced->pid,
		.target = target_open_process(session->catalog, traced->pid),
	};

	if (ledger)
		ledger->is_searching = true;
	if (!tracer_run(&search.tracer, attempt_search, &search))
		search.found->state = SEARCH_THREADS_RUN;
	if (ledger)
		ledger->is_searching = false;
	target_close(search.target);
	free(search.threads.at);
}

void heap_before_snapshot(void *arg)
{
	struct heap_run *const run = arg;

	timeline_add_present(run);
	session_visit(run->session, forget_verdicts, NULL);
	if (!run->sample_bytes && (run->searches_snapshots || run->session->snapshot_wishes & WISH_LEAK_SEARCH))
		session_visit(run->session, search_process, run);
}
