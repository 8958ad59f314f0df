/* The source that takes the samples which the preloaded sampler has left in the areas of its processes. */
#ifndef FUW_SOURCES_HELPER_H
#define FUW_SOURCES_HELPER_H

#include "session/traced.h"
#include "sources/convert/converter.h"

enum helper_task { HELPER_NONE, HELPER_KERNEL_TIME, HELPER_ALL_TIME };

/* Whether this kernel lets the helper sample time in the kernel without ending a wait. */
bool helper_can_sample_kernel(void);

/* Sets the variables that the command's helper reads. */
void helper_configure(enum helper_task task, uint64_t period_ns, size_t depth);

/* Hands over the samples that have come since the last call. */
void helper_drain(struct traced *traced, struct converter *converter);

/* The last call for a process. Gives whether its helper left out the time in the kernel. */
bool helper_finish(struct traced *traced, struct converter *converter);

#endif
