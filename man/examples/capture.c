#include <fastunwind.h>
#include <stdio.h>

int main(void)
{
	void *pcs[64];
	uintptr_t sps[64];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .sps = sps, .max = 64};

	if (fuw_capture(&trace) < 0)
		return 1;
	for (size_t i = 0; i + 1 < trace.count; i++)
		printf("%p has a frame of %zu bytes\n", pcs[i], (size_t)(sps[i + 1] - sps[i]));
	printf("stopped: %s\n", fuw_stop_name(trace.stop));
	return 0;
}
