/* Adds each allocation and each free to its site, and keeps what every site held at the heap's peak. */
#ifndef FUW_PRELOAD_HEAP_TRACE_TALLY_H
#define FUW_PRELOAD_HEAP_TRACE_TALLY_H

#include "preload/heap/trace/blocks.h"

void tally_allocation(const void *address, size_t size, uint32_t site);

/* For what blocks_remove() gave. */
void tally_free(struct block block);

#endif
