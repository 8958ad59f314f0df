#include <fastunwind.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *work(void *job)
{
	fuw_crash_install_thread();
	if (!job)
		abort();
	return job;
}

int main(void)
{
	pthread_t worker;

	if (fuw_crash_install(STDERR_FILENO) != 0)
		return 1;
	if (pthread_create(&worker, NULL, work, NULL) != 0)
		return 1;
	return pthread_join(worker, NULL);
}
