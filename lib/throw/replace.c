/*
 * Stands in front of a shared C++ runtime, and so sees the throws of every module. Both functions end in a tail call,
 * which leaves the runtime no more frames to unwind than it had.
 */
#include "interpose/next.h"
#include "throw/sites.h"

#include <stdlib.h>

runtime_call __cxa_throw, __cxa_init_primary_exception;

/* Libraries that were opened later may each have their own runtime. A type's vtable lies in the right one. */
static NEVER_INLINE uintptr_t find_runtime(struct next *next, const struct type_info *type, const void *thrower)
{
	struct exporter runtime;
	uintptr_t address = 0;

	if (type && fuw_exporter_at((uintptr_t)type->vtable, &runtime) && !runtime.module.is_permanent &&
	    fuw_exports_find(&runtime.exports, next->marker))
		address = fuw_exports_find(&runtime.exports, next->name);
	if (!address)
		address = fuw_find_next(next, (uintptr_t)thrower);
	if (!address)
		abort();
	return address;
}

static runtime_call *runtime_for(struct next *next, const struct type_info *type, const void *thrower)
{
	const uintptr_t address = kept_next(next);

	return (runtime_call *)(LIKELY(address) ? address : find_runtime(next, type, thrower));
}

REPLACEMENT void *__cxa_throw(void *object, const struct type_info *type, exception_destructor *destructor)
{
	static struct next next = {.name = "__cxa_throw", .marker = "__cxa_allocate_exception"};
	const void *const thrower = __builtin_return_address(0);

	return runtime_for(&next, type, thrower)(
		object, type, fuw_record_throw(object, type, destructor, EXCEPTION_IS_THROWN, thrower));
}

REPLACEMENT void *__cxa_init_primary_exception(void *object, const struct type_info *type,
					       exception_destructor *destructor)
{
	static struct next next = {.name = "__cxa_init_primary_exception", .marker = "__cxa_allocate_exception"};
	const void *const maker = __builtin_return_address(0);

	return runtime_for(&next, type, maker)(object, type,
					       fuw_record_throw(object, type, destructor, EXCEPTION_IS_MADE, maker));
}

/*
 * GNU ld applies --wrap also to the names that shared libraries need, and then refuses a program whose own wrapper,
 * which is hidden, is the only one. Nothing is linked against the crash helper, and there these would hide a program's.
 */
#ifndef FUW_IN_CRASH_HELPER
REPLACEMENT __attribute__((alias("__cxa_throw"))) runtime_call __wrap___cxa_throw;
REPLACEMENT __attribute__((alias("__cxa_init_primary_exception"))) runtime_call __wrap___cxa_init_primary_exception;
#endif
