/* Decides which memory and registers the program can still reach without going through a block. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_ROOTS_H
#define FUW_PRELOAD_HEAP_SEARCH_ROOTS_H

#include "core/arch/machine.h"
#include "preload/heap/search/freeze.h"
#include "preload/heap/search/graph.h"

/* `caller` holds the registers that matter of this thread. */
void roots_add(struct graph *graph, struct pages *pages, const struct freeze *freeze, const struct registers *caller);

#endif
