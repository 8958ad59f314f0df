/* Hints to the compiler. */
#ifndef FUW_BASE_COMPILER_H
#define FUW_BASE_COMPILER_H

#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* On a declaration of data, so that its users reach it without the GOT. */
#define HIDDEN __attribute__((visibility("hidden")))

/* Reads a word of the host's at any alignment. A damaged stack leads into red zones, so sanitizers stay out. */
static inline __attribute__((no_sanitize("address", "thread"))) uint64_t load_word(uint64_t address)
{
	typedef uint64_t any_word __attribute__((aligned(1), may_alias));

	return *(const volatile any_word *)address;
}

#endif
