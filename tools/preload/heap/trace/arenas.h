/* The pages that the allocator keeps. Outside its live blocks they hold stale pointers, which would hide leaks. */
#ifndef FUW_PRELOAD_HEAP_TRACE_ARENAS_H
#define FUW_PRELOAD_HEAP_TRACE_ARENAS_H

#include "preload/heap/trace/allocator.h"

/* Pages may be larger; this is the smallest that there are. */
enum { PAGE_BYTES = 4096 };

void arenas_mark(struct range range, bool is_arena);
bool arenas_hold(uint64_t address);

#endif
