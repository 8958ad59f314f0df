/* The part of the shadow stack's tests that is not instrumented. */
#ifndef FUW_TESTS_SHADOW_PROBE_H
#define FUW_TESTS_SHADOW_PROBE_H

#include <fastunwind-shadow.h>

#ifdef __cplusplus
extern "C" {
#endif

extern struct fuw_depot *depot;

/* Aborts unless the caller's shadow id stands for the stack that glibc's backtrace() gives. */
void probe(void);

/* The same, for an id that the caller has just asked for itself. */
void probe_id(uint32_t id);

/* Calls the function from one of two call sites, below `padding` bytes of stack that it leaves as they are. */
void call_plainly(void (*function)(int), int argument, int site, size_t padding);

/* How often the shadow stack has had to unwind. */
uint64_t walks(void);

#ifdef __cplusplus
}
#endif
#endif
