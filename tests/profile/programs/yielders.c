/* Two processes share a CPU, and work for 300 ms each. They hand it over so often that one is always in the kernel. */
#include "burn.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	EXPECT(sched_setaffinity(0, sizeof one, &one) == 0 && fork() >= 0);
	while (microseconds(CLOCK_THREAD_CPUTIME_ID) < 300000) {
		burn_us(1000);
		sched_yield();
	}
	wait(NULL);
	return 0;
}
