/* Holds the other threads still, and reads their registers. Unlike a signal, this cuts no sleep short. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_FREEZE_H
#define FUW_PRELOAD_HEAP_SEARCH_FREEZE_H

#include "preload/heap/search/memory.h"
#include "preload/heap/search/stopped.h"

struct freezer;

/* In scratch room. NULL after a failure. */
struct freezer *freezer_create(struct memory_view *memory, const struct stopped_thread *own);

/* Gives the threads, this one first. Failures go to the memory; call freeze_end() either way. Block all signals. */
const struct stopped_thread *freeze_begin(struct freezer *freezer, size_t *count);
void freeze_end(struct freezer *freezer);

#endif
