/* The parts of threads' stacks that are out of use, and so hold only stale pointers. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_STACKS_H
#define FUW_PRELOAD_HEAP_SEARCH_STACKS_H

#include "preload/heap/search/mappings.h"
#include "preload/heap/search/ranges.h"
#include "preload/heap/search/search.h"

/* Adds only what is known to be dead. A stack in doubt is searched whole, which can hide a leak but not invent one. */
void stacks_add_dead(struct range_list *dead, const struct leak_search *search, struct listed_mappings mappings);

/* Whether what a call need not keep, as vector registers and the red zone, may be in use. */
bool thread_is_amid_function(const struct leak_search *search, const struct stopped_thread *thread);

#endif
