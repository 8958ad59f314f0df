#include <fastunwind.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *idle(void *arg)
{
	for (;;)
		pause();
	return arg;
}

static int show(void *out, pid_t tid, void *const *pcs, ssize_t count)
{
	fprintf(out, "thread %d:", tid);
	if (count < 0)
		fprintf(out, " %s", strerror((int)-count));
	for (ssize_t i = 0; i < count; i++)
		fprintf(out, " %p", pcs[i]);
	fprintf(out, "\n");
	return 0;
}

int main(void)
{
	pthread_t thread;
	void *pcs[64];

	if (pthread_create(&thread, NULL, idle, NULL) != 0)
		return 1;
	return fuw_backtrace_threads(pcs, 64, 5000, show, stdout) != 0;
}
