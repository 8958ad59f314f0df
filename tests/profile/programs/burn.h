/* Spends CPU time in user mode, in the function that uses it. The amount does not depend on the machine's load. */
#ifndef FUW_TESTS_PROFILE_BURN_H
#define FUW_TESTS_PROFILE_BURN_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define OWN_FRAME __attribute__((noinline, used))

#define EXPECT(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(9)))

static inline int64_t microseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline __attribute__((always_inline)) void burn_us(int64_t amount)
{
	for (const int64_t end = microseconds(CLOCK_THREAD_CPUTIME_ID) + amount;
	     microseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 200000; i++)
			__asm__ volatile("");
}

#define BURN(milliseconds) burn_us((milliseconds)*INT64_C(1000))

#endif
