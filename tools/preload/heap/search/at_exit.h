/* The search for leaks, as the process ends. It takes no lock and calls no allocator, so a signal handler can run it.
 */
#ifndef FUW_PRELOAD_HEAP_SEARCH_AT_EXIT_H
#define FUW_PRELOAD_HEAP_SEARCH_AT_EXIT_H

#include "core/arch/entry.h"

#include <stdbool.h>
#include <ucontext.h>

/* From a constructor, so that the search comes after all destructors. */
void search_at_exit(void);

/* Whether the tracer's state is that of this process, and it is traced. */
bool is_own_process(void);

/* For a thread that is about to end the process. `is_in_exit`: the call is that of a handler of exit(). */
void search_from_call(const struct entry *entry, bool is_in_exit);
void search_from_signal(ucontext_t *context);

#endif
