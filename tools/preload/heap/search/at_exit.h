/* The search for leaks, as the process ends. It takes no lock and calls no allocator, so a signal handler can run it.
 */
#ifndef FUW_PRELOAD_HEAP_SEARCH_AT_EXIT_H
#define FUW_PRELOAD_HEAP_SEARCH_AT_EXIT_H

#include "preload/heap/search/stopped.h"

/* From a constructor, so that the search comes after all destructors. */
void search_at_exit(void);

/* Whether the tracer's state is that of this process, and it is traced. */
bool is_own_process(void);

/* `own` has the registers of this thread. It returns when the search is over, whichever thread has made it. */
void search_as_process_ends(struct stopped_thread *own);

#endif
