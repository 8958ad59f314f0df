/* Two processes that wake each other as fast as they can, for 1.2 s. */
#include "burn.h"

#include <unistd.h>

int main(void)
{
	const int64_t end = microseconds(CLOCK_MONOTONIC) + 1200000;
	int there[2], back[2];
	char byte = 0;

	EXPECT(pipe(there) == 0 && pipe(back) == 0);
	if (fork() == 0) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1)
			EXPECT(write(back[1], &byte, 1) == 1);
		return 0;
	}
	while (microseconds(CLOCK_MONOTONIC) < end)
		EXPECT(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
	return 0;
}
