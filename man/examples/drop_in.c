/* Knows only backtrace(3). Link it with -lfastunwind-compat, or preload that. */
#include <execinfo.h>
#include <stdio.h>

int main(void)
{
	void *pcs[64];
	const int count = backtrace(pcs, 64);

	for (int i = 0; i < count; i++)
		printf("%p\n", pcs[i]);
	return backtrace(pcs, 1) != 1;
}
