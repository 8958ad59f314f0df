/* Hints to the compiler. */
#ifndef FUW_CORE_BASE_COMPILER_H
#define FUW_CORE_BASE_COMPILER_H

#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect_with_probability(!!(condition), 1, 0.995)
#define UNLIKELY(condition) __builtin_expect_with_probability(!!(condition), 0, 0.995)

/* On a declaration of data, so that its users reach it without the GOT. */
#define HIDDEN __attribute__((visibility("hidden")))

/* The value, with all that the compiler knew of it forgotten. */
static inline uint64_t opaque(uint64_t value)
{
	__asm__("" : "+r"(value));
	return value;
}

/* condition ? a : b, without a branch: for conditions that no processor can predict. */
static inline uint64_t choose(uint64_t condition, uint64_t a, uint64_t b)
{
	a = opaque(a);
	return __builtin_expect_with_probability(condition != 0, 1, 0.5) ? a : b;
}

/* Reads a word of the host's at any alignment. A damaged stack leads into red zones, so sanitizers stay out. */
static inline __attribute__((no_sanitize("address", "thread"))) uint64_t load_word(uint64_t address)
{
	typedef uint64_t any_word __attribute__((aligned(1), may_alias));

	return *(const any_word *)address;
}

#endif
