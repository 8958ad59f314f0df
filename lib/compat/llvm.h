/*
 * LLVM's libunwind lets a callback of _Unwind_Backtrace() use its context as a cursor of the unw_ calls. Our contexts
 * cannot serve as that, so a program that would have got LLVM's _Unwind_Backtrace() still gets it.
 */
#ifndef FUW_COMPAT_LLVM_H
#define FUW_COMPAT_LLVM_H

#include "core/arch/entry.h"
#include "core/base/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <unwind.h>

/* False once another unwinder is known to take every call. */
extern HIDDEN _Atomic bool fuw_compat_may_be_llvm;

bool fuw_compat_caller_uses_llvm(const struct entry *entry);

static inline bool belongs_to_llvm(const struct entry *entry)
{
	return atomic_load_explicit(&fuw_compat_may_be_llvm, memory_order_relaxed) &&
	       fuw_compat_caller_uses_llvm(entry);
}

_Unwind_Reason_Code fuw_compat_llvm_backtrace(_Unwind_Trace_Fn visit, void *argument, const struct entry *entry);

#endif
