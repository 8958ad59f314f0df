/* cc -g print_stack.c -lfastunwind-symbols */
#include <fastunwind-symbols.h>
#include <unistd.h>

int main(void)
{
	return fuw_print_stack(STDERR_FILENO) != 0;
}
