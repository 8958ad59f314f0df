/* C++'s operator new and operator delete, in all their forms. */
#ifndef FUW_PRELOAD_HEAP_TRACE_OPERATORS_H
#define FUW_PRELOAD_HEAP_TRACE_OPERATORS_H

#include "core/arch/entry.h"

#include <stddef.h>

#define NEW_FORMS(FORM)                                             \
	FORM(_Znwm, PLAIN)                                          \
	FORM(_Znam, PLAIN)                                          \
	FORM(_ZnwmRKSt9nothrow_t, NOTHROW)                          \
	FORM(_ZnamRKSt9nothrow_t, NOTHROW)                          \
	FORM(_ZnwmSt11align_val_t, ALIGNED)                         \
	FORM(_ZnamSt11align_val_t, ALIGNED)                         \
	FORM(_ZnwmSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW) \
	FORM(_ZnamSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW)

#define DELETE_FORMS(FORM)                        \
	FORM(_ZdlPv)                              \
	FORM(_ZdaPv)                              \
	FORM(_ZdlPvm)                             \
	FORM(_ZdaPvm)                             \
	FORM(_ZdlPvRKSt9nothrow_t)                \
	FORM(_ZdaPvRKSt9nothrow_t)                \
	FORM(_ZdlPvSt11align_val_t)               \
	FORM(_ZdaPvSt11align_val_t)               \
	FORM(_ZdlPvmSt11align_val_t)              \
	FORM(_ZdaPvmSt11align_val_t)              \
	FORM(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
	FORM(_ZdaPvSt11align_val_tRKSt9nothrow_t)

/* Looks for the definitions that ours hide. */
void operators_find(void);

/* Calls a function of the allocator that acts as operator new does, and so may throw. */
void *operators_trace_new(void *definition, size_t size, size_t second, size_t third, const struct entry *entry);

#endif
