/* For profilers: allocates on several stacks, and keeps it all. With an argument, it spins on two instead. */
#include "tests/compat/shapes.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

static void *volatile kept;
static volatile sig_atomic_t is_time;

static void allocate(void)
{
	kept = malloc(1000);
}

static void note_time(int signo)
{
	is_time = signo;
}

static void spin(void)
{
	is_time = 0;
	signal(SIGVTALRM, note_time);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 120000}, NULL);
	while (!is_time)
		;
}

static int compare(const void *a, const void *b)
{
	allocate();
	return *(const int *)a - *(const int *)b;
}

int main(int count, char **words)
{
	int numbers[] = {3, 1, 2};

	(void)words;
	if (count > 1) {
		descend(4, spin);
		descend(24, spin);
		return 0;
	}
	for (int depth = 0; depth < 40; depth++)
		descend(depth, allocate);
	descend_and_raise(3, allocate);
	qsort(numbers, 3, sizeof *numbers, compare);
	return 0;
}
