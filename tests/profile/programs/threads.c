/* Spends 100 ms in each of several kinds of thread and process. */
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

static OWN_FRAME void *in_masked_thread(void *arg)
{
	sigset_t mask;

	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	EXPECT(sigismember(&mask, SIGURG));
	BURN(100);
	return arg;
}

static OWN_FRAME int in_iso_thread(void *arg)
{
	BURN(100);
	return *(int *)arg;
}

static OWN_FRAME void *in_brief_thread(void *arg)
{
	burn_us(500);
	pthread_exit(arg);
}

static OWN_FRAME void in_child(void)
{
	BURN(100);
	_exit(0);
}

static OWN_FRAME void in_handler(int signo)
{
	(void)signo;
	BURN(100);
}

int main(void)
{
	pthread_t thread;
	thrd_t iso;
	sigset_t all;
	void *result;
	int seven = 7, status;

	for (int signo = 1; signo < NSIG; signo++)
		signal(signo, SIG_DFL);
	for (int fd = 3; fd < 64; fd++)
		close(fd);
	signal(SIGUSR1, in_handler);
	raise(SIGUSR1);

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	EXPECT(pthread_create(&thread, NULL, in_masked_thread, &all) == 0);
	EXPECT(thrd_create(&iso, in_iso_thread, &seven) == thrd_success);
	EXPECT(pthread_join(thread, &result) == 0 && result == &all);
	EXPECT(thrd_join(iso, &status) == thrd_success && status == 7);
	for (int i = 0; i < 200; i++)
		EXPECT(pthread_create(&thread, NULL, in_brief_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
	if (fork() == 0)
		in_child();
	EXPECT(wait(&status) > 0 && status == 0);
	EXPECT(dup(0) == 3);
	return 0;
}
