/* C++'s operator new and operator delete, in all their forms. */
#ifndef FUW_PRELOAD_HEAP_TRACE_OPERATORS_H
#define FUW_PRELOAD_HEAP_TRACE_OPERATORS_H

#include "core/arch/entry.h"

#include <stddef.h>

/* Looks for the definitions that ours hide. */
void operators_find(void);

/* Calls a function of the allocator that acts as operator new does, and so may throw. */
void *operators_trace_new(void *definition, size_t size, size_t second, size_t third, const struct entry *entry);

#endif
