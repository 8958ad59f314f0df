/*
 * Starts a thread and a child, and writes a line. After a line on its input, those two work, and so do a later thread
 * and a later child, for 150 ms each. Then it writes another line, and waits for the end of its input.
 */
#include "burn.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int start[2];

static void await_start(void)
{
	char byte;

	EXPECT(read(start[0], &byte, 1) == 1);
}

static OWN_FRAME void *early_thread(void *arg)
{
	prctl(PR_SET_NAME, "early");
	await_start();
	BURN(150);
	return arg;
}

static OWN_FRAME void *late_thread(void *arg)
{
	prctl(PR_SET_NAME, "late");
	BURN(150);
	return arg;
}

static OWN_FRAME void early_child(void)
{
	await_start();
	BURN(150);
	_exit(0);
}

static OWN_FRAME void late_child(void)
{
	BURN(150);
	_exit(0);
}

/* A ptrace stop makes this call fail. */
static OWN_FRAME void await_input(void)
{
	struct epoll_event event = {.events = EPOLLIN};
	const int epoll = epoll_create1(0);
	char line[8];

	EXPECT(epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0 && epoll_wait(epoll, &event, 1, -1) == 1);
	EXPECT(read(STDIN_FILENO, line, sizeof line) >= 0);
}

int main(void)
{
	pthread_t early, late;
	int status;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	EXPECT(pipe(start) == 0);
	if (fork() == 0) {
		close(start[1]);
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		early_child();
	}
	EXPECT(pthread_create(&early, NULL, early_thread, NULL) == 0);
	EXPECT(write(STDOUT_FILENO, "ready\n", 6) == 6);
	await_input();
	if (fork() == 0) {
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		late_child();
	}
	EXPECT(write(start[1], "go", 2) == 2 && pthread_create(&late, NULL, late_thread, NULL) == 0);
	EXPECT(pthread_join(early, NULL) == 0 && pthread_join(late, NULL) == 0);
	EXPECT(wait(&status) > 0 && status == 0 && wait(&status) > 0 && status == 0);
	EXPECT(write(STDOUT_FILENO, "done\n", 5) == 5);
	await_input();
	return 0;
}
