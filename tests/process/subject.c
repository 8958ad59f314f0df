/*
 * usage: subject MODE [ARGUMENT]
 * A process to look at. A thread that stands still first prints "truth TID" and its callers by backtrace(3).
 * "ready" follows when all is in place.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, noclone))

enum { DEEPEST = 256, SMALL_STACK = 1 << 16 };

typedef void *thread_body(void *arg);

static sem_t in_place;
static volatile int kept;

FRAME static void stand(void)
{
	void *pcs[DEEPEST];
	const int count = backtrace(pcs, DEEPEST);

	flockfile(stdout);
	printf("truth %d", gettid());
	for (int i = 1; i < count; i++)
		printf(" %p", pcs[i]);
	putchar('\n');
	funlockfile(stdout);
	sem_post(&in_place);
	while (kept >= 0)
		pause();
}

static void start(thread_body *body, void *arg, const char *name, size_t stack_size)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_size + SMALL_STACK * 2);
	if (pthread_create(&thread, &attributes, body, arg) != 0)
		exit(EXIT_FAILURE);
	pthread_setname_np(thread, name);
	while (sem_wait(&in_place) != 0)
		;
}

FRAME static void *worker(void *arg)
{
	stand();
	return arg;
}

FRAME static int descend(int depth)
{
	volatile char room[4000] = {0};

	if (depth)
		return descend(depth - 1) + *room;
	stand();
	return *room;
}

static void *deep(void *arg)
{
	kept += descend(100);
	return arg;
}

FRAME static void on_own_stack(int signo)
{
	stand();
	kept += signo;
}

static void *in_handler(void *arg)
{
	static char room[SMALL_STACK];

	sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
	sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_own_stack, .sa_flags = SA_ONSTACK}, NULL);
	raise(SIGUSR2);
	return arg;
}

FRAME static void *spin_in_vdso(void *arg)
{
	sem_post(&in_place);
	for (struct timespec now; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0;)
		;
	return arg;
}

/* The caller of vfork() waits where no stop can reach it. */
FRAME static void *stuck(void *arg)
{
	sem_post(&in_place);
	if (vfork() == 0) {			  /* NOLINT: the wait is the point */
		prctl(PR_SET_PDEATHSIG, SIGKILL); /* NOLINT */
		pause();
		_exit(0);
	}
	puts("resumed");
	return arg;
}

static void *brief(void *arg)
{
	return arg;
}

static void *churn(void *arg)
{
	sem_post(&in_place);
	for (pthread_t thread; pthread_create(&thread, NULL, brief, NULL) == 0;)
		pthread_join(thread, NULL);
	return arg;
}

FRAME static void *through_plugin(void *path)
{
	void (*call)(void (*)(void)) = (void (*)(void (*)(void)))dlsym(dlopen(path, RTLD_NOW), "plugin_call");

	call(stand);
	return path;
}

FRAME static int overflow(const volatile int *above)
{
	volatile int here = *above;

	return kept < 0 ? 0 : overflow(&here) + here;
}

FRAME static void *crash(void *how)
{
	if (strcmp(how, "abort") == 0)
		abort();
	if (strcmp(how, "overflow") == 0)
		kept += overflow(&kept);
	*(volatile int *)(8 + (long)kept) = 1;
	return how;
}

static void announce(int signo)
{
	if (write(STDOUT_FILENO, "signalled\n", 10) < 0)
		_exit(signo);
}

static void start_many(thread_body *body, const char *name, long count)
{
	while (count--)
		start(body, NULL, name, 0);
}

static void prepare(const char *mode, char *argument)
{
	if (strcmp(mode, "workers") == 0)
		start_many(worker, "worker", strtol(argument, NULL, 10));
	if (strcmp(mode, "mixed") == 0 || strcmp(mode, "crash") == 0) {
		start_many(worker, "worker", 3);
		start(deep, NULL, "a) \"\033[1m\n\377", 1 << 20);
		start(in_handler, NULL, "handler", 0);
	}
	if (strcmp(mode, "crash") == 0)
		start(crash, argument, "crash", 0);
	if (strcmp(mode, "large") == 0) {
		*(char *)mmap(NULL, 1 << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
			      0) = 1;
		abort();
	}
	if (strcmp(mode, "vdso") == 0)
		start(spin_in_vdso, NULL, "vdso", 0);
	if (strcmp(mode, "stuck") == 0)
		start(stuck, NULL, "stuck", 0);
	if (strcmp(mode, "churn") == 0)
		start_many(churn, "churn", 2);
	if (strcmp(mode, "plugin") == 0)
		start(through_plugin, argument, "plugin", 0);
	if (strcmp(mode, "private") == 0)
		prctl(PR_SET_DUMPABLE, 0);
	if (strcmp(mode, "traced") == 0)
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	alarm(300);
	signal(SIGUSR1, announce);
	sem_init(&in_place, 0, 0);
	prepare(argv[1], argv[argc - 1]);
	start(worker, NULL, "last", 0);
	puts("ready");
	if (strcmp(argv[1], "orphan") == 0)
		pthread_exit(NULL);
	stand();
	return 0;
}
