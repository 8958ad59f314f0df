#include "descend.h"

static __attribute__((noinline)) void recurse(int depth, void (*bottom)(void))
{
	if (depth > 1)
		recurse(depth - 1, bottom);
	else
		bottom();
	__asm__ volatile(""); /* no tail call */
}

void descend(int depth, void (*bottom)(void))
{
	recurse(depth, bottom);
}
