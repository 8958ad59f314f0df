/*
 * Opens many copies of plugin.so, each with a build id of its own. Prints the instructions that a preloaded library
 * spends on one of the first and on one of the last, as counted by x86-64's trap flag.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PLUGINS = 500, COUNTED = 2 };

static volatile long steps;

static void count_step(int signo)
{
	steps += signo > 0;
}

/* The plugin has no start-up code, and makes that call to the helper in announce(). */
static long open_copy(int number, int counts)
{
	static char image[1 << 16], *id, path[32];
	static ssize_t size;

	if (!id) {
		size = read(open("plugin.so", O_RDONLY), image, sizeof image);
		id = memmem(image, sizeof image, "build-id", 8);
	}
	memcpy(id, &number, sizeof number);
	snprintf(path, sizeof path, "./copy-%d.so", number);

	const int fd = creat(path, 0700);

	if (write(fd, image, (size_t)size) != size || close(fd) != 0)
		exit(1);

	void (*const announce)(long) = (void (*)(long))dlsym(dlopen(path, RTLD_NOW), "announce");

	steps = 0;
	announce(counts ? 0x100 : 0);
	return steps;
}

int main(void)
{
	/* The least, since a call may have to make room. */
	long least[2] = {LONG_MAX, LONG_MAX};

	signal(SIGTRAP, count_step);
	/* With fastunwind stopped, no call also takes up the table of an earlier plugin. */
	kill(getppid(), SIGSTOP);
	for (int i = 0; i < PLUGINS; i++) {
		const int is_late = i >= PLUGINS - COUNTED, counts = is_late || i < COUNTED;
		const long taken = open_copy(i, counts);

		if (counts && taken < least[is_late])
			least[is_late] = taken;
	}
	kill(getppid(), SIGCONT);
	printf("%ld %ld\n", least[0], least[1]);
	return 0;
}
