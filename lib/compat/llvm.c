#include "compat/llvm.h"

#include "interpose/next.h"

_Atomic bool fuw_compat_may_be_llvm = true;

static struct next backtrace_call = {.name = "_Unwind_Backtrace", .marker = "_Unwind_RaiseException"};

static __attribute__((constructor)) void find_unwinder(void)
{
	const uintptr_t found = fuw_find_next(&backtrace_call, 0);

	if (kept_next(&backtrace_call) && !fuw_is_in_llvm_libunwind(found))
		atomic_store_explicit(&fuw_compat_may_be_llvm, false, memory_order_relaxed);
}

/* In a program that started with no unwinder, each library brings its own. Only LLVM's users take the loader's lock. */
bool fuw_compat_caller_uses_llvm(const struct entry *entry)
{
	struct exporter caller;

	if (!kept_next(&backtrace_call) &&
	    !(fuw_exporter_at(entry->pc, &caller) && fuw_exports_need(&caller.exports, "libunwind.so.1")))
		return false;
	return fuw_is_in_llvm_libunwind(next_definition(&backtrace_call, entry->pc));
}

struct relay {
	_Unwind_Trace_Fn visit;
	void *argument;
	uint64_t caller; /* 0 once our own frames are behind */
};

static _Unwind_Reason_Code relay_frame(struct _Unwind_Context *context, void *argument)
{
	struct relay *const relay = argument;

	if (relay->caller && _Unwind_GetIP(context) != relay->caller)
		return _URC_NO_REASON;
	relay->caller = 0;
	return relay->visit(context, relay->argument);
}

_Unwind_Reason_Code fuw_compat_llvm_backtrace(_Unwind_Trace_Fn visit, void *argument, const struct entry *entry)
{
	__typeof__(_Unwind_Backtrace) *const theirs =
		(__typeof__(_Unwind_Backtrace) *)next_definition(&backtrace_call, entry->pc);

	return theirs(relay_frame, &(struct relay){visit, argument, entry->pc});
}
