/* A program and a shared library that each get a table. This folder builds them in four ways. */
#include "show.h"

int main(void)
{
	show_stack();
	return 0;
}
