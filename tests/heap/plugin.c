/* Built twice, with the same code at the same offsets under another name. */
#include "tests/heap/subject.h"

#ifndef NAME
#define NAME in_first
#endif

SITE void NAME(void)
{
	free(used(malloc(10)));
}

void run(void)
{
	NAME();
}
