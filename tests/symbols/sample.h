#ifndef FUW_TESTS_SAMPLE_H
#define FUW_TESTS_SAMPLE_H

#include <unistd.h>

/* A sequence that starts in this header starts in file 1, which the line table need not say. */
static __attribute__((noinline, used)) int first_in_unit(int value)
{
	return value * 7 + 1;
}

static inline __attribute__((always_inline)) int innermost(int value)
{
	return (int)getppid() + value; /* INNERMOST */
}

int other(int value);

#endif
