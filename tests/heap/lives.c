/* Scenarios with threads, children, libraries and sudden ends. */
#include "tests/heap/subject.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): leaks are the subject */
enum { THREADS = 40, BLOCKS = 500 };

static pthread_barrier_t barrier;
static void *held[THREADS][BLOCKS];

SITE void lose(size_t size)
{
	used(malloc(size));
}

SITE void hold(void **blocks)
{
	for (size_t i = 0; i < BLOCKS; i++)
		blocks[i] = used(malloc(100));
}

static void *exchange_blocks(void *number)
{
	void **const next = held[((size_t)number + 1) % THREADS];

	hold(held[(size_t)number]);
	pthread_barrier_wait(&barrier);
	for (size_t i = 0; i < BLOCKS; i++) {
		free(next[i]);
		next[i] = NULL;
	}
	lose(7);
	return NULL;
}

static void threads(void)
{
	pthread_t ids[THREADS];

	pthread_barrier_init(&barrier, NULL, THREADS);
	for (size_t i = 0; i < THREADS; i++)
		REQUIRE(pthread_create(&ids[i], NULL, exchange_blocks, (void *)i) == 0);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(ids[i], NULL);
}

/* The only pointer is in a register. Waking early would show. */
SITE void *hold_asleep(void *unused)
{
	void *const block = used(malloc(64));
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	pthread_barrier_wait(&barrier);
	syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
	used(block);
	REQUIRE(unused);
	return NULL;
}

SITE void *move_for_ever(void *unused)
{
	void **owner = used(malloc(8));

	*owner = used(malloc(16));
	pthread_barrier_wait(&barrier);
	for (size_t i = 0; !unused; i++)
		owner = used(realloc(owner, i % 2 ? 8 : 200000));
	return owner;
}

static void *wait_for_events(void *unused)
{
	struct epoll_event event;
	const int fd = epoll_create1(0);

	pthread_barrier_wait(&barrier);
	epoll_wait(fd, &event, 1, -1);
	REQUIRE(unused);
	return NULL;
}

static ssize_t write_slowly(void *cookie, const char *bytes, size_t size)
{
	(void)cookie, (void)bytes;
	usleep(50000);
	return (ssize_t)size;
}

/* exit() flushes the stream after the search, which gives a thread that was woken the time to show it. */
static void waits(void)
{
	pthread_t id;

	pthread_barrier_init(&barrier, NULL, 2);
	REQUIRE(pthread_create(&id, NULL, wait_for_events, NULL) == 0);
	pthread_barrier_wait(&barrier);
	usleep(20000);
	fputc('x', used(fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly})));
}

static void running(void)
{
	pthread_t id;

	pthread_barrier_init(&barrier, NULL, 3);
	REQUIRE(!pthread_create(&id, NULL, hold_asleep, NULL) && !pthread_create(&id, NULL, move_for_ever, NULL));
	pthread_barrier_wait(&barrier);
	lose(7);
}

static void *outlive(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	lose(7);
	return NULL;
}

static void main_ends_first(void)
{
	pthread_t id;

	REQUIRE(pthread_create(&id, NULL, outlive, (void *)pthread_self()) == 0);
	pthread_exit(NULL);
}

SITE void lose_in_child(void)
{
	used(malloc(1000));
}

static void forks(void)
{
	pid_t child;

	hold(held[0]);
	lose(7);
	for (int i = 0; i < 2; i++) {
		/* The second runs no fork handlers. */
		child = i ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
		if (!child) {
			free(held[0][i]);
			lose_in_child();
			exit(0);
		}
		await(child);
	}
	child = vfork(); /* NOLINT */
	if (!child)
		_exit(0);
	await(child);
	lose(7);
}

static void execs(void)
{
	hold(held[0]);
	execl("/proc/self/exe", "lives", "_exit", NULL);
}

static void ends_at_once(void)
{
	lose(7);
	hold(held[0]);
	_exit(3);
}

static void crashes(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	hold(held[0]);
	raise(SIGSEGV);
}

static void serves(void)
{
	hold(held[0]);
	printf("%d\n", getpid());
	fflush(stdout);
	getchar();
	hold(held[1]);
}

/* The libraries are found through the RPATH, and the second usually takes the place of the first. */
static void plugins(void)
{
	for (int i = 0; i < 6; i++) {
		void *const library = used(dlopen(i % 2 ? "libsecond.so" : "libfirst.so", RTLD_NOW));

		((void (*)(void))used(dlsym(library, "run")))();
		dlclose(library);
	}
}

static void cxx_plugin(void)
{
	((void (*)(void))used(dlsym(used(dlopen("liboperators.so", RTLD_NOW)), "run")))();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"threads", threads}, {"running", running}, {"waits", waits},	     {"main-ends", main_ends_first},
		{"fork", forks},      {"exec", execs},	    {"_exit", ends_at_once}, {"crash", crashes},
		{"serve", serves},    {"plugins", plugins}, {"c++", cxx_plugin},     {NULL, NULL},
	};

	return run_scenario(scenarios, argv[argc > 0]);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
