/*
 * Between two samples the program pushes us out of the processor's caches, and a walk is then a chain of misses. This
 * starts those that can be foreseen, side by side. Signal-safe.
 */
#ifndef FUW_SELF_CAPTURE_PREFETCH_H
#define FUW_SELF_CAPTURE_PREFETCH_H

#include "self/space/thread.h"

/* As far as a walk reads a ucontext, on either machine. */
enum { CONTEXT_BYTES = 448 };

/* The context and the stack must be readable. They may hold anything. */
void fuw_prefetch_for_sample(uint64_t context, struct span stack);

#endif
