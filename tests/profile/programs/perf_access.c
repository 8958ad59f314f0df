/* Prints where the kernel lets this process sample by perf events: kernel, user or none. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static int can_open(unsigned excludes_kernel)
{
	const struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE, .size = PERF_ATTR_SIZE_VER0, .exclude_kernel = excludes_kernel & 1};

	return syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0) >= 0;
}

int main(void)
{
	return puts(can_open(0) ? "kernel" : can_open(1) ? "user" : "none") < 0;
}
