/*
 * One interface over the calls under test. Each gives the number of addresses stored.
 *
 *   TRACE(pcs, max)              pcs[0] is the return address in the caller
 *   TRACE_CONTEXT(uc, pcs, max)  pcs[0] is the interrupted pc; only while the handler that received uc runs
 *
 * HAS_API is 1 when the rest of fastunwind.h is there too.
 */
#ifndef SCENARIOS_ADAPTER_H
#define SCENARIOS_ADAPTER_H

#include <stddef.h>

#include "fastunwind.h"

#if defined(ADAPTER_backtrace)
int backtrace(void **pcs, int max);
#define TRACE(pcs, max) ((size_t)backtrace(pcs, (int)(max)))
#elif defined(ADAPTER_unw_backtrace)
int unw_backtrace(void **pcs, int max);
#define TRACE(pcs, max) ((size_t)unw_backtrace(pcs, (int)(max)))
#else
#define HAS_API 1
#define TRACE(pcs, max) fuw_backtrace(pcs, max)
#define TRACE_CONTEXT(uc, pcs, max) fuw_backtrace_context(uc, pcs, max)
#endif

#ifndef HAS_API
#define HAS_API 0
/* Walks from the handler, and keeps what starts at the interrupted pc. */
size_t trace_past_signal(const void *uc, void **pcs, size_t max);
#define TRACE_CONTEXT(uc, pcs, max) trace_past_signal(uc, pcs, max)
#endif

#endif
