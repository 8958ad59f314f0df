#include "show.h"

#include <fastunwind.h>
#include <stdio.h>

void show_stack(void)
{
	void *pcs[32];
	const size_t count = fuw_backtrace(pcs, 32);

	for (size_t i = 0; i < count; i++) {
		struct fuw_module module = {.size = sizeof module};

		if (fuw_module_find(pcs[i], &module) == 0)
			printf("%p %s: %s\n", pcs[i], module.path,
			       module.table_state == FUW_TABLE_EMBEDDED ? "embedded table" : "other rules");
	}
}
