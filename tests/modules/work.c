/* The inner steps, as a library or as part of the program. With ROOM, their frames have another size. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifndef ROOM
#define ROOM 200
#endif

void middle_step(const char *job);

static volatile long sink;
static void *volatile kept;

static void print_own_stack(void)
{
	int (*print)(int) = (int (*)(int))dlsym(dlopen(getenv("SYMBOLS_LIBRARY"), RTLD_NOW), "fuw_print_stack");

	sink += print(STDOUT_FILENO);
}

/* Its name is in no table of exports, so it takes the file or its debug file. */
__attribute__((noinline, noclone)) static void inner_step(const char *job)
{
	volatile char room[ROOM];

	room[0] = 0;
	if (strcmp(job, "crash") == 0)
		*(volatile char *)kept = 1;
	if (strcmp(job, "allocate") == 0)
		kept = malloc(1234);
	if (strcmp(job, "print") == 0)
		print_own_stack();
	if (strcmp(job, "nap") == 0)
		usleep(200000);
	if (strcmp(job, "wait") == 0 && write(STDOUT_FILENO, "ready\n", 6) > 0)
		pause();
	for (const clock_t end = clock() + CLOCKS_PER_SEC / 12; strcmp(job, "spin") == 0 && clock() < end;)
		for (int i = 0; i < 100000; i++)
			sink++;
	sink += room[0];
}

__attribute__((noinline)) void middle_step(const char *job)
{
	inner_step(job);
	sink++;
}
