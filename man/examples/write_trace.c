#include <fastunwind.h>
#include <unistd.h>

int main(void)
{
	void *pcs[64];
	uint8_t flags[64];
	struct fuw_trace trace = {.size = sizeof trace};

	trace.pcs = pcs;
	trace.flags = flags;
	trace.max = 64;
	if (fuw_capture(&trace) != 0)
		return 1;
	return fuw_write_trace(STDOUT_FILENO, &trace) != 0;
}
