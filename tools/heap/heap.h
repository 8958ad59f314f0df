/* The side of `fastunwind heap` that runs in the command: hooks for the session, whose argument is a heap_run. */
#ifndef FUW_HEAP_HEAP_H
#define FUW_HEAP_HEAP_H

#include "preload/heap/figures.h"
#include "session/session.h"

/* For session_ask_with(). */
enum { WISH_LEAK_SEARCH = 1 };

/* The entries of a process that has ended. */
struct ended_process {
	size_t first_entry, entry_end;
	uint64_t last_phase; /* if the ledger's is later, the peak came after its end */
	bool has_own_peak;
};

struct timeline {
	int64_t next_ns;
	/* The most that any process had resident, without files and without the tracer's own. */
	uint64_t most_resident, last_resident;
	pid_t largest;
};

struct heap_run {
	struct session *session;
	uint64_t sample_bytes;
	bool traces_mappings;
	bool searches_snapshots; /* all of them, not only those that ask for it */

	bool leaks_are_unknown; /* result: some process, or a part of one, was not traced or not searched */

	RECORDED(struct ended_process) ended;
	struct timeline timeline;
};

/* In traced.own. */
struct process_findings {
	/* Of the search for the latest snapshot. */
	enum search_state state;
	uint32_t count;
	struct verdicts *by_site;
	/* Where we had to leave the ledger for it. */
	bool has_left_ledger;
	uint64_t last_phase;
};

static inline struct process_findings *findings_of(struct traced *traced)
{
	if (!traced->own)
		traced->own = allocate(1, sizeof(struct process_findings));
	return traced->own;
}

/* NULL if the process has yet to make them. The count is of the records that can be read. */
static inline const struct figures *figures_of(const struct traced *traced, uint32_t *record_count)
{
	const struct figures *const figures = traced->area;

	if (traced->area_size < figures_size(0))
		return NULL;

	const size_t room = (traced->area_size - figures_size(0)) / sizeof *figures->records;
	const uint32_t claimed = figures->record_count;

	*record_count = claimed < room ? claimed : (uint32_t)room;
	return figures;
}

void heap_ended(void *run, struct traced *traced);
void heap_collect(void *run, struct recording *recording, struct traced *traced);
void heap_complete(void *run, struct recording *recording);
int heap_serve(void *run);
void heap_before_snapshot(void *run);

/* Notes what of a process was not traced or not searched. */
void heap_add_notes(struct heap_run *run, const struct traced *traced, const struct figures *figures,
		    enum search_state state);

/* Each adds a moment: of all running processes, or of the command's own as it ended. */
void timeline_add_present(struct heap_run *run);
void timeline_add_end(struct heap_run *run, struct traced *traced);

/* If that is far above the peak. */
void timeline_note_resident(const struct heap_run *run);

#endif
