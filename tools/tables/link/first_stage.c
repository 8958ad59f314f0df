/* `fastunwind link --` for this package's own build, which needs it before the fastunwind program can be linked. */
#include "common/status.h"
#include "tables/link/link.h"

int main(int argc, char **argv)
{
	return argc > 1 ? link_with_table(argv + 1) : STATUS_USAGE;
}
