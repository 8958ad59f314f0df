/* Servers, mappings, and several processes. */
#include "tests/heap/subject.h"

#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): leaks are the subject */
enum { MB = 1000000 };

static void **volatile cache;

SITE void grow(void)
{
	for (int i = 0; i < 100; i++) {
		void **const node = used(calloc(1, 10000));

		*node = cache;
		cache = node;
	}
}

SITE void lose(void)
{
	for (int i = 0; i < 10; i++)
		used(malloc(100));
	free(used(malloc(1)));
}

SITE void *move_for_ever(void *unused)
{
	void **owner = used(malloc(8));

	*owner = used(malloc(16));
	for (size_t i = 0; !unused; i++)
		owner = used(realloc(owner, i % 2 ? 8 : 200000));
	return owner;
}

static void *sleep_long(void *unused)
{
	void *volatile kept = used(malloc(64));

	nanosleep(&(struct timespec){1000, 0}, NULL);
	REQUIRE(!kept);
	return unused;
}

static void *wait_for_events(void *unused)
{
	struct epoll_event event;

	epoll_wait(epoll_create1(0), &event, 1, -1);
#ifdef __x86_64__
	abort();
#endif
	return unused;
}

/* Grows and leaks for each line of its input, and answers it. A wait that ends early aborts it. */
static void serve(void)
{
	void *(*const jobs[])(void *) = {sleep_long, wait_for_events, move_for_ever};
	pthread_t id;
	char letter;

	for (uint64_t i = 0; i < setting("THREADS", 0) && i < sizeof jobs / sizeof *jobs; i++)
		REQUIRE(pthread_create(&id, NULL, jobs[i], NULL) == 0);
	for (ssize_t count = 1; count; REQUIRE((count = read(STDIN_FILENO, &letter, 1)) >= 0)) {
		grow();
		lose();
		dprintf(STDOUT_FILENO, "%d\n", getpid());
	}
}

static void end_by_default(int signo)
{
	REQUIRE(signal(signo, SIG_DFL) == end_by_default);
	raise(signo);
}

static void handles_and_raises(void)
{
	struct sigaction action;

	REQUIRE(sigaction(SIGTERM, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
	REQUIRE(!(action.sa_flags & SA_SIGINFO) && !sigismember(&action.sa_mask, SIGUSR1));
	REQUIRE(signal(SIGTERM, end_by_default) == SIG_DFL);
	serve();
}

static void moves_alone(void)
{
	lose();
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	move_for_ever(NULL);
}

/* Loses nothing, though at most moments some pointer is only in a register or inside the allocator. */
static void *churn(void *unused)
{
	enum { COUNT = 600 };
	void **const blocks = used(calloc(COUNT, sizeof *blocks));

	for (size_t i = 0; !unused; i++) {
		void *const first = blocks[0];

		memmove(blocks, blocks + 1, (COUNT - 1) * sizeof *blocks);
		blocks[COUNT - 1] = NULL;
		if (i % 3)
			free(first);
		blocks[COUNT - 1] = used(i % 3 ? malloc(1 + i % 700) : realloc(first, 1 + i % 1900));
	}
	return blocks;
}

static void churns(void)
{
	pthread_t id;

	for (uint64_t i = setting("THREADS", 0); i > 0; i--)
		REQUIRE(pthread_create(&id, NULL, churn, NULL) == 0);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	used(churn(NULL));
}

static void ignores(void)
{
	raise(SIGTERM);
}

SITE void *allocate_briefly(void)
{
	return used(malloc(10));
}

SITE void *allocate_for_longer(void)
{
	return used(malloc(20));
}

static void short_lives(void)
{
	for (int i = 0; i < 1000; i++) {
		void *const first = allocate_for_longer(), *const second = allocate_briefly();

		free(first);
		free(second);
	}
}

static char *map(void *address, size_t size, int protection, int flags)
{
	char *const start = mmap(address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	REQUIRE(start != MAP_FAILED);
	return start;
}

SITE char *map_mib(size_t mib)
{
	char *const start = mmap(NULL, mib << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(start != MAP_FAILED);
	return start;
}

SITE void remap_mib(char *start, size_t mib, size_t new_mib)
{
	REQUIRE(mremap(start, mib << 20, new_mib << 20, MREMAP_MAYMOVE) != MAP_FAILED);
}

SITE void allocate_large(void)
{
	cache = used(malloc(50 << 20));
}

static void mappings(void)
{
	char *const start = map_mib(10);

	REQUIRE(munmap(start + (2 << 20), 3 << 20) == 0);
	remap_mib(map_mib(1), 1, 4);
	map(NULL, (size_t)1 << 36, PROT_NONE, MAP_NORESERVE);
	allocate_large();
}

/* Prints the bytes that are mapped and accessible at the end, and the most that were. */
static void random_mappings(void)
{
	enum { PAGES = 4096 };
	static enum { RESERVED, USED } states[PAGES];
	const size_t page = (size_t)getpagesize();
	char *const base = map(NULL, PAGES * page, PROT_NONE, 0);
	size_t count = 0, most = 0;

	for (int round = 0; round < 20000; round++) {
		const size_t length = 1 + random_below(random_below(30) ? 6 : 200),
			     first = random_below(PAGES - length);
		char *const start = base + first * page;
		const uint64_t action = random_below(4);

		if (action == 0)
			map(start, length * page - 1, PROT_READ, MAP_FIXED);
		else if (action == 1)
			REQUIRE(mprotect(start, length * page, PROT_READ | PROT_WRITE) == 0);
		else if (action == 2)
			map(start, length * page, PROT_NONE, MAP_FIXED);
		else
			REQUIRE(munmap(start, length * page) == 0 &&
				map(start, length * page, PROT_NONE, MAP_FIXED_NOREPLACE));
		for (size_t i = first; i < first + length; i++) {
			count += (size_t)(action < 2) - states[i];
			states[i] = action < 2 ? USED : RESERVED;
		}
		most = count > most ? count : most;
	}
	dprintf(STDOUT_FILENO, "%zu %zu\n", count * page, most * page);
}

/* It waits for the end of its input, since the resident size is read only now and then. */
static void uses_mapping(void)
{
	char letter;

	memset(map_mib(64), 1, 64 << 20);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	REQUIRE(read(STDIN_FILENO, &letter, 1) >= 0);
}

SITE void *hold(size_t size)
{
	return cache = used(malloc(size));
}

static void pass(const int *ends)
{
	REQUIRE(write(ends[1], "", 1) == 1);
}

static void take(const int *ends)
{
	char letter;

	REQUIRE(read(ends[0], &letter, 1) == 1);
}

/* Both live throughout. The parent has 80 MB and then 30; the child has 60, and with the parent's 30 that is the most.
 */
static void overlapping(void)
{
	int to_child[2], to_parent[2];

	REQUIRE(pipe(to_child) == 0 && pipe(to_parent) == 0);

	const pid_t child = fork();

	if (!child) {
		take(to_child);
		free(hold(60 * MB));
		pass(to_parent);
		take(to_child);
		_exit(0);
	}
	free(hold(80 * MB));

	void *const block = hold(30 * MB);

	pass(to_child);
	take(to_parent);
	free(block);
	free(hold(85 * MB));
	pass(to_child);
	await(child);
}

/* None frees its block. */
static void in_turn(void)
{
	for (size_t i = 0; i < 5; i++) {
		const pid_t child = fork();

		if (!child) {
			hold(i == 2 ? 70 * MB : 50 * MB);
			if (getenv("KILL"))
				raise(SIGKILL);
			if (getenv("EXEC"))
				execl("/bin/true", "true", NULL);
			_exit(0);
		}
		REQUIRE(waitpid(child, NULL, 0) == child);
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"serve", serve},
		{"raise", handles_and_raises},
		{"move", moves_alone},
		{"churn", churns},
		{"ignore", ignores},
		{"short", short_lives},
		{"mappings", mappings},
		{"random-mappings", random_mappings},
		{"uses-mapping", uses_mapping},
		{"overlapping", overlapping},
		{"in-turn", in_turn},
		{NULL, NULL},
	};

	return run_scenario(scenarios, argv[argc > 0]);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
