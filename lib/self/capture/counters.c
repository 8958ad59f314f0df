#include "self/capture/counters.h"

#ifdef FUW_COUNTERS
#include <stdio.h>

uint64_t fuw_counters[COUNTERS];

__attribute__((destructor)) static void print_counters(void)
{
	static const char *const names[COUNTERS] = {
		[COUNT_CAPTURES] = "captures",
		[COUNT_FOLLOWED_FRAMES] = "frames from the last stack",
		[COUNT_STEPPED_FRAMES] = "frames from the rule cache",
		[COUNT_WALKER_STEPS] = "frames by the walker's steps",
		[COUNT_TABLE] = "lookups in a table",
		[COUNT_CFI] = "lookups in .eh_frame",
		[COUNT_NO_PREDICTION] = "stretches without a prediction",
		[COUNT_WRONG_PREDICTIONS] = "wrong predictions",
		[COUNT_RESUMPTIONS] = "stretches handed back by the walker",
		[COUNT_UNLOADABLES] = "unloadable modules confirmed",
		[COUNT_ID_LOOKUPS] = "ids looked up in the depot",
	};

	for (int i = 0; fuw_counters[COUNT_CAPTURES] && i < COUNTERS; i++)
		fprintf(stderr, "fastunwind: %-36s %12llu %9.3f per capture\n", names[i],
			(unsigned long long)fuw_counters[i],
			(double)fuw_counters[i] / (double)fuw_counters[COUNT_CAPTURES]);
}
#endif
