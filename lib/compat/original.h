/*
 * The definitions that ours hide. dlsym() would not do: it is not signal-safe, it allocates, and it cannot see the
 * libgcc or libunwind that dlopen() or pthread_cancel() has loaded privately.
 */
#ifndef FUW_COMPAT_ORIGINAL_H
#define FUW_COMPAT_ORIGINAL_H

#include "compat/abi.h"
#include "core/base/compiler.h"

#include <stdatomic.h>

struct original {
	const char *name;
	_Atomic uintptr_t address; /* kept only if its module can never be unloaded */
};

/* Each gives 0 when there is none. The second asks whoever made that struct _Unwind_Context. */
uintptr_t fuw_compat_find_in_libunwind(struct original *original);
uintptr_t fuw_compat_find_in_unwinder(struct original *original, const void *context);

bool fuw_compat_is_in_libunwind(uint64_t address);

static inline uintptr_t libunwind_original(struct original *original)
{
	const uintptr_t address = atomic_load_explicit(&original->address, memory_order_relaxed);

	return LIKELY(address) ? address : fuw_compat_find_in_libunwind(original);
}

static inline uintptr_t unwinder_original(struct original *original, const void *context)
{
	const uintptr_t address = atomic_load_explicit(&original->address, memory_order_relaxed);

	return LIKELY(address) ? address : fuw_compat_find_in_unwinder(original, context);
}

#define NAME_OF(symbol) QUOTED(symbol)
#define QUOTED(symbol) #symbol

/* Calls the original, with the type of our own function, or gives `otherwise`. */
#define CALL_ORIGINAL(function, find, otherwise, ...)                               \
	__extension__({                                                             \
		static struct original original = {.name = NAME_OF(function)};      \
		__typeof__(function) *const found = (__typeof__(function) *)(find); \
		found ? found(__VA_ARGS__) : (otherwise);                           \
	})

#define CALL_LIBUNWIND(function, ...) CALL_ORIGINAL(function, libunwind_original(&original), -UNW_EINVAL, __VA_ARGS__)
#define CALL_UNWINDER(function, ...) CALL_ORIGINAL(function, unwinder_original(&original, context), 0, __VA_ARGS__)

#endif
