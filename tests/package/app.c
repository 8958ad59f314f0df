/* Stands for each program that the manual's shell examples name. Under the name `server` it runs until it is ended. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static void *volatile kept;

static __attribute__((noinline)) void load_config(void)
{
	kept = malloc(100);
	kept = NULL;
}

static __attribute__((noinline)) void *work(void *name)
{
	prctl(PR_SET_NAME, name);
	for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 50;)
		for (volatile int i = 0; i < 10000; i++)
			;
	return NULL;
}

int main(void)
{
	pthread_t worker;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	load_config();
	if (pthread_create(&worker, NULL, work, "worker-1") || pthread_join(worker, NULL))
		return 1;
	for (int round = 0; *program_invocation_short_name == 's' && round < 600; round++) {
		usleep(50000);
		for (volatile int i = 0; i < 1000000; i++)
			;
	}
	return 0;
}
