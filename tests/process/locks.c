/*
 * usage: locks MODE
 * Threads that wait for locks. For each wait whose owner should be named it prints "waits TID OWNER ADDRESS", and
 * "ready" when all is in place. "ring" makes a deadlock of three threads, and "shared" one of two processes.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RING = 3 };

struct ring {
	pthread_mutex_t mutexes[RING];
	pid_t holders[RING];
	pthread_barrier_t all_hold;
	int size;
	bool is_timed;
};

static struct ring *ring;
static sem_t in_place;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

static void make_mutex(pthread_mutex_t *mutex, const char *kind)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	if (strcmp(kind, "recursive") == 0)
		pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
	if (strcmp(kind, "robust") == 0)
		pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	if (strcmp(kind, "inherit") == 0)
		pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	if (strcmp(kind, "shared") == 0)
		pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(mutex, &attributes);
}

static void announce(pid_t owner, const pthread_mutex_t *mutex)
{
	printf("waits %d %d %p\n", gettid(), owner, (const void *)mutex);
	sem_post(&in_place);
}

static void *join_ring(void *position)
{
	const long own = (long)position, next = (own + 1) % ring->size;

	pthread_mutex_lock(&ring->mutexes[own]);
	ring->holders[own] = gettid();
	pthread_barrier_wait(&ring->all_hold);
	announce(ring->holders[next], &ring->mutexes[next]);
	if (ring->is_timed && !own)
		pthread_mutex_timedlock(&ring->mutexes[next], &(struct timespec){.tv_sec = time(NULL) + 300});
	else
		pthread_mutex_lock(&ring->mutexes[next]);
	return NULL;
}

static void *wait_for_main(void *mutex)
{
	announce(getpid(), mutex);
	pthread_mutex_lock(mutex);
	return NULL;
}

/* The memory is a copy of a mutex that the main thread holds, and the wait is like glibc's. */
static void *wait_by_hand(void *arg)
{
	pthread_mutex_t copy = held;

	copy.__data.__lock = 2;
	sem_post(&in_place);
	syscall(SYS_futex, &copy, FUTEX_WAIT_PRIVATE, 2, NULL);
	return arg;
}

static void *take_and_leave(void *mutex)
{
	pthread_mutex_lock(mutex);
	return NULL;
}

static void *wait_for_the_dead(void *arg)
{
	static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER;
	pthread_t thread;

	pthread_create(&thread, NULL, take_and_leave, &left);
	pthread_join(thread, NULL);
	sem_post(&in_place);
	pthread_mutex_lock(&left);
	return arg;
}

static void *wait_for_condition(void *arg)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

	pthread_mutex_lock(&mutex);
	sem_post(&in_place);
	pthread_cond_wait(&never, &mutex);
	return arg;
}

static int start(void *(*body)(void *), void *arg)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, body, arg) == 0;
}

static void make_ring(int size, const char *const *kinds)
{
	pthread_barrierattr_t shared;

	ring = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ring->size = size;
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&ring->all_hold, &shared, (unsigned)size);
	for (int i = 0; i < size; i++)
		make_mutex(&ring->mutexes[i], kinds[i]);
}

static int start_others(void)
{
	static pthread_mutex_t inheriting;

	make_mutex(&inheriting, "inherit");
	pthread_mutex_lock(&inheriting);
	pthread_mutex_lock(&held);
	return start(wait_for_main, &held) + start(wait_for_main, &inheriting) + start(wait_by_hand, NULL) +
	       start(wait_for_the_dead, NULL) + start(wait_for_condition, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argv[argc - 1];
	int count = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	sem_init(&in_place, 0, 0);
	if (strcmp(mode, "shared") == 0) {
		make_ring(2, (const char *[]){"shared", "shared"});
		count = start(join_ring, (void *)(long)(fork() == 0));
	} else {
		make_ring(RING, (const char *[]){"plain", "recursive", "robust"});
		ring->is_timed = strcmp(mode, "timed") == 0;
		for (long i = 0; i < RING; i++)
			count += start(join_ring, (void *)i);
		count += start_others();
	}
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	alarm(300);
	while (count--)
		sem_wait(&in_place);
	puts("ready");
	pause();
	return 0;
}
