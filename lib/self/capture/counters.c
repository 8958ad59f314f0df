#include "self/capture/counters.h"

#ifdef FUW_COUNTERS
#include <stdio.h>

uint64_t fuw_counters[COUNTERS];

__attribute__((destructor)) static void print_counters(void)
{
	static const char *const names[COUNTERS] = {
		[COUNT_CAPTURES] = "captures",
		[COUNT_TRACE_FRAMES] = "frames from the trace cache",
		[COUNT_RULE_CACHE_FRAMES] = "frames from the rule cache",
		[COUNT_WALKER_STEPS] = "frames by the walker's steps",
		[COUNT_TABLE] = "lookups in a table",
		[COUNT_CFI] = "lookups in .eh_frame",
		[COUNT_NO_TRACE] = "misses: no row starts here",
		[COUNT_OTHER_CALLER] = "misses: the row has another caller",
		[COUNT_UNLOADABLES] = "unloadables confirmed",
		[COUNT_RUNS] = "runs, which may record",
	};

	for (int i = 0; fuw_counters[COUNT_CAPTURES] && i < COUNTERS; i++)
		fprintf(stderr, "fastunwind: %-36s %12llu %9.3f per capture\n", names[i],
			(unsigned long long)fuw_counters[i],
			(double)fuw_counters[i] / (double)fuw_counters[COUNT_CAPTURES]);
}
#endif
