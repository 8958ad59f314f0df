/* Says why a process, or a part of it, was not traced or not searched. */
#include "heap/heap.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

static const struct {
	enum blind_spot spot;
	const char *text;
} blind_spots[] = {
	{BLIND_MALLOC_IN_PROGRAM,
	 "has malloc in its executable, where it cannot be traced; link the allocator as a shared library"},
	{BLIND_DEEPBIND,
	 "opened a library with RTLD_DEEPBIND, whose calls were not traced; let it write /proc/self/mem"},
	{BLIND_OWN_CALLS, "has an allocator whose own functions were not traced; let it write /proc/self/mem"},
	{BLIND_UNKNOWN_CALLS, "called mimalloc's mi_heap functions, mi_expand or mi_new_realloc, which are not traced; "
			      "use mi_malloc and mi_realloc to find leaks"},
	{BLIND_SECOND_ALLOCATOR, "opened a library with RTLD_DEEPBIND or dlmopen that brings its own allocator, where "
				 "stale pointers may hide leaks; put that allocator in LD_PRELOAD, and use dlopen"},
	{BLIND_INHERITED, "was forked from one whose calls were missed; see the note on that"},
	{BLIND_DLMOPEN, "opened a library with dlmopen, whose calls were not traced; give dlmopen a path with a slash, "
			"and let it write /proc/self/mem"},
	{BLIND_DLMOPEN_CONSTRUCTORS, "opened a library with dlmopen, whose constructors allocated before they could be "
				     "traced, so leaks may be missing; open it with dlopen to find them"},
};

static const char *why_search_failed(enum search_state state)
{
	switch (state) {
	case SEARCH_UNDER_WAY:
		return "the search was cut short";
	case SEARCH_NO_MEMORY:
		return "the search found no memory; raise `ulimit -v`, `ulimit -l` and `ulimit -f`";
	case SEARCH_NO_PROC:
		return "it could not read its own /proc; mount that in its namespace";
	case SEARCH_NO_DESCRIPTOR:
		return "it had no free descriptor; raise `ulimit -n`";
	case SEARCH_NO_ACCESS:
		return "its memory could not be read; run fastunwind as a user who may debug it";
	case SEARCH_THREADS_RUN:
		return "its threads could not be held still; allow ptrace, and use no debugger";
	case SEARCH_NOT_DUMPABLE:
		return "its threads could not be held still, since it changed its user or cleared PR_SET_DUMPABLE; start it "
		       "as that user, or take a snapshot with --leaks as root";
	case SEARCH_IN_REALLOC:
		return "a thread did not come out of realloc";
	case SEARCH_TOO_EARLY:
		return "it ran on after daemon() had failed; raise `ulimit -u`";
	default:
		return NULL;
	}
}

/* What a program holds when it calls exec is freed by that, and the session answers for the next program. */
static bool note_no_search(const struct heap_run *run, const struct traced *traced)
{
	struct recording *const recording = run->session->recording;
	const int status = traced->wait_status;

	if (run->sample_bytes && run->session->is_snapshot && run->session->snapshot_wishes & WISH_LEAK_SEARCH)
		recording_note(
			recording,
			"process %d was not searched for leaks: that needs every block; start it without --sample",
			traced->pid);
	if (run->sample_bytes || traced->has_execed)
		return false;
	if (traced->running)
		return true;
	if (status != -1 && WIFSIGNALED(status))
		recording_note(recording, "process %d was not searched for leaks: signal %d (%s) ended it", traced->pid,
			       WTERMSIG(status), strsignal(WTERMSIG(status)));
	else
		recording_note(recording, "process %d was not searched for leaks: %s a raw system call%s", traced->pid,
			       status != -1 ? "it ended by" : "a signal ended it, or",
			       status != -1 ? "; have it call _exit() or syscall()" : "");
	return true;
}

static void note_unfollowed(struct recording *recording, pid_t pid, uint64_t count, const char *reason)
{
	if (count)
		recording_note(recording,
			       "%" PRIu64 " blocks of process %d are missing from the live values, leaks and peak: %s",
			       count, pid, reason);
}

void heap_add_notes(struct heap_run *run, const struct traced *traced, const struct figures *figures,
		    enum search_state state)
{
	struct recording *const recording = run->session->recording;
	const char *const reason = why_search_failed(state);
	const uint32_t spots = figures->blind_spots;

	if (reason)
		recording_note(recording, "process %d was not searched for leaks: %s", traced->pid, reason);
	else if (state != SEARCH_DONE)
		run->leaks_are_unknown |= note_no_search(run, traced);
	for (size_t i = 0; i < sizeof blind_spots / sizeof *blind_spots; i++)
		if (spots & blind_spots[i].spot)
			recording_note(recording, "process %d %s", traced->pid, blind_spots[i].text);
	if (spots & BLIND_MALLOC_AHEAD)
		recording_note(recording,
			       "process %d calls the malloc of %.*s, which comes before ours and cannot be traced; "
			       "put that library last in LD_PRELOAD",
			       traced->pid, (int)sizeof figures->other_allocator, figures->other_allocator);
	note_unfollowed(recording, traced->pid, figures->blocks_without_memory,
			"the tracer ran out of memory; raise `ulimit -v` and `ulimit -l`, or use --sample");
	note_unfollowed(recording, traced->pid, figures->blocks_without_slot,
			"they are not aligned to 8 bytes, or lie above 48 bits; use --sample");
	if (figures->uses_own_ledger)
		recording_note(recording,
			       "the peak of process %d is added to the others', though it may have come at "
			       "another time: it had no answer from fastunwind, or no free descriptor",
			       traced->pid);
	run->leaks_are_unknown |= reason || spots || figures->blocks_without_memory || figures->blocks_without_slot;
}
