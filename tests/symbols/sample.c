/* Two units' worth of code with inlined calls, and a function that the linker may drop. */
#include "sample.h"

#include <stdio.h>
#include <stdlib.h>

static inline __attribute__((always_inline)) int middle(int value)
{
	return innermost(value) * 3 + puts("middle"); /* MIDDLE */
}

__attribute__((noinline)) int outer(int value)
{
	if (__builtin_expect(value == 77, 0))
		abort();
	return middle(value) + 1; /* OUTER */
}

int unused(int value)
{
	for (int i = 0; i < value; i++)
		value += middle(i) % 7;
	return value;
}

int main(int argc, char **argv)
{
	(void)argv;
	return outer(argc) + other(argc) < 0;
}
