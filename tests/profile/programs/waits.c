/* Goes from work straight into each kind of wait, again and again. None may fail or end early. */
#include "burn.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

enum { WAIT_US = 1000, KINDS = 8 };

static int pair[2], epoll;

static int wait_once(int kind)
{
	struct timespec span = {0, WAIT_US * 1000}, end;
	struct epoll_event event;
	sigset_t signals;
	sem_t never;
	char byte;

	sigemptyset(&signals);
	switch (kind) {
	case 0:
		return nanosleep(&span, NULL);
	case 1:
		return poll(NULL, 0, 1);
	case 2:
		return epoll_wait(epoll, &event, 1, 1);
	case 3:
		return ppoll(NULL, 0, &span, &signals);
	case 4:
		return pselect(0, NULL, NULL, NULL, &span, &signals);
	case 5:
		sigfillset(&signals);
		return sigtimedwait(&signals, NULL, &span) < 0 && errno == EAGAIN ? 0 : -1;
	case 6:
		return recv(pair[0], &byte, 1, 0) < 0 && errno == EAGAIN ? 0 : -1;
	default:
		sem_init(&never, 0, 0);
		clock_gettime(CLOCK_MONOTONIC, &end);
		end.tv_sec += (end.tv_nsec + span.tv_nsec) / 1000000000;
		end.tv_nsec = (end.tv_nsec + span.tv_nsec) % 1000000000;
		return sem_clockwait(&never, CLOCK_MONOTONIC, &end) < 0 && errno == ETIMEDOUT ? 0 : -1;
	}
}

int main(void)
{
	sigset_t all;

	epoll = epoll_create1(0);
	socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
	setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 3 * WAIT_US}, sizeof(struct timeval));
	sigfillset(&all);
	for (int round = 0; round < 40 * KINDS; round++) {
		sigprocmask(round / KINDS % 2 ? SIG_BLOCK : SIG_UNBLOCK, &all, NULL);
		burn_us(200);

		const int64_t start = microseconds(CLOCK_MONOTONIC);

		EXPECT(wait_once(round % KINDS) == 0);
		/* A socket's timeout is counted in the kernel's ticks. */
		EXPECT(round % KINDS == 6 || microseconds(CLOCK_MONOTONIC) - start >= WAIT_US);
	}
	/* Here the timer often fires within a few instructions of the call, which fails if a signal is pending. */
	sigprocmask(SIG_UNBLOCK, &all, NULL);
	for (const int64_t end = microseconds(CLOCK_THREAD_CPUTIME_ID) + 150000;
	     microseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 100; i++)
			EXPECT(poll(NULL, 0, 0) == 0);
	return 0;
}
