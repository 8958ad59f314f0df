/* Spends 200 ms under read(), nearly all of it in the kernel, and 40 ms on its own. */
#include "burn.h"

#include <fcntl.h>
#include <unistd.h>

static OWN_FRAME void reads(void)
{
	static char buffer[1 << 20];
	const int fd = open("/dev/zero", O_RDONLY);

	for (const int64_t end = microseconds(CLOCK_THREAD_CPUTIME_ID) + 200000;
	     microseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 10; i++)
			EXPECT(read(fd, buffer, sizeof buffer) > 0);
}

static OWN_FRAME void computes(void)
{
	BURN(40);
}

int main(void)
{
	reads();
	computes();
	return 0;
}
