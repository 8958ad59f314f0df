/* The C halves of the calls in backtrace_entry.S and unwind_entry.S. */
#ifndef FUW_COMPAT_ENTRIES_H
#define FUW_COMPAT_ENTRIES_H

#include "core/arch/entry.h"

#include <stddef.h>
#include <unwind.h>

/* Callers read the result as an int. Narrowing it here would cost the tail call. */
size_t fuw_compat_backtrace(void **pcs, int size, const struct entry *entry);
size_t fuw_compat_unw_backtrace(void **pcs, int size, const struct entry *entry);
size_t fuw_compat_unw_backtrace2(void **pcs, int size, const void *context, int flag, const struct entry *entry);

_Unwind_Reason_Code fuw_compat_unwind_backtrace(_Unwind_Trace_Fn visit, void *argument, const struct entry *entry);

#endif
