/* A library whose work is done in a function named NAME. */
#include "burn.h"

#ifndef NAME
#define NAME in_plugin
#endif

static OWN_FRAME void NAME(void)
{
	BURN(60);
}

int run(void)
{
	NAME();
	return 1;
}
