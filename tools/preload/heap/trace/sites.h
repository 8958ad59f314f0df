/* From the stack of an allocation to the site that holds its figures. */
#ifndef FUW_PRELOAD_HEAP_TRACE_SITES_H
#define FUW_PRELOAD_HEAP_TRACE_SITES_H

#include "core/arch/entry.h"

/*
 * The site of the caller's stack in this thread's lane. Stacks that there is no room for share tracer.first_site.
 * 0 for what an allocator such as tcmalloc asks of itself, since the search does not look at its variables.
 */
uint32_t site_of_caller(const struct entry *entry);

#endif
