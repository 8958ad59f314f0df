/* The search for leaks in a process whose threads stand still. It runs there at the end, and in the command for
 * snapshots. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_SEARCH_H
#define FUW_PRELOAD_HEAP_SEARCH_SEARCH_H

#include "fastunwind.h"
#include "preload/heap/search/memory.h"
#include "preload/heap/search/stopped.h"
#include "preload/heap/store/inventory.h"

struct leak_search {
	struct memory_view *memory;
	const struct inventory *inventory;
	const struct stopped_thread *threads;
	size_t thread_count;
	/* Fills in the trace, with its stack pointers. */
	void (*walk)(void *arg, const struct stopped_thread *thread, struct fuw_trace *trace);
	void *arg;
};

/* Then the threads must run on for a moment. */
bool search_must_wait(const struct leak_search *search);

/* Adds to the verdicts of each site, by its position among the records. Failures go to the memory. */
void search_run(const struct leak_search *search, struct verdicts *by_site, uint32_t site_count);

#endif
