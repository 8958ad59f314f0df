/* cc -g print_stack.c -lfastunwind-symbols -lfastunwind */
#include <fastunwind-symbols.h>
#include <unistd.h>

int main(void)
{
	void *pcs[64];
	const size_t count = fuw_backtrace(pcs, 64); /* cheap: print it later, or never */

	return fuw_print_stack(STDERR_FILENO) != 0 || fuw_print_addresses(NULL, STDERR_FILENO, pcs, count) != 0;
}
