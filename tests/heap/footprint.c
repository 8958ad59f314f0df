/* What tracing takes from a program. Each scenario prints a figure to compare with that of a run alone. */
#include "tests/heap/subject.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the blocks are the subject */
static void **volatile list;
static pthread_barrier_t barrier;

SITE int add_block(size_t size)
{
	void **const block = malloc(size);

	if (block) {
		*block = list;
		list = block;
	}
	return block != NULL;
}

static void print_mappings(void)
{
	FILE *const maps = used(fopen("/proc/self/maps", "r"));
	size_t count = 0;

	for (int letter; (letter = getc(maps)) != EOF;)
		count += letter == '\n';
	printf("%zu\n", count);
}

static void large_blocks(void)
{
	for (int i = 0; i < 10000; i++)
		REQUIRE(add_block(132 << 10));
	print_mappings();
}

static void *allocate_and_wait(void *unused)
{
	free(used(malloc(1)));
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return unused;
}

static void threads(void)
{
	enum { THREADS = 500 };
	pthread_t ids[THREADS];

	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	for (size_t i = 0; i < THREADS; i++)
		REQUIRE(pthread_create(&ids[i], NULL, allocate_and_wait, NULL) == 0);
	pthread_barrier_wait(&barrier);
	print_mappings();
	pthread_barrier_wait(&barrier);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(ids[i], NULL);
}

/* The MiB that it gets. It gives some back, for the search. */
static void fills(void)
{
	const size_t size = setting("SIZE", 1 << 20);
	void *const spare = used(malloc(8 << 20));
	size_t bytes = 0;

	puts("start");
	while (add_block(size))
		bytes += size;
	printf("%zu\n", bytes >> 20);
	free(spare);
}

/* There is room left in the heap, but none for the tracer. */
static void starves(void)
{
	enum { PIECES = 400, PIECE = 100000 };
	static void *pieces[PIECES];

	for (size_t i = 0; i < PIECES; i++)
		pieces[i] = used(malloc(PIECE));
	REQUIRE(add_block(PIECE));
	for (size_t i = 0; i < PIECES; i++)
		free(pieces[i]);
	REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){0, 0}) == 0);
	for (size_t i = 0; i < PIECES * PIECE / 1024; i++)
		REQUIRE(add_block(1000));
}

/* The MiB of address space, all of which is then locked. */
static void locks(void)
{
	if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
		exit(77);
	REQUIRE(add_block(8));

	FILE *const statm = used(fopen("/proc/self/statm", "r"));
	char text[64] = "";

	printf("%ld\n", strtol(used(fgets(text, sizeof text, statm)), NULL, 10) * getpagesize() >> 20);
}

/* The most KiB that a child had resident, up to its very end. */
static void small_blocks(void)
{
	const pid_t child = fork();
	struct rusage usage;

	if (!child) {
		for (uint64_t i = setting("BLOCKS", 1); i > 0; i--)
			REQUIRE(add_block(16));
		exit(0);
	}
	await(child);
	getrusage(RUSAGE_CHILDREN, &usage);
	printf("%ld\n", usage.ru_maxrss);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"large", large_blocks}, {"threads", threads},	  {"fill", fills}, {"starve", starves},
		{"lock", locks},	 {"small", small_blocks}, {NULL, NULL},
	};

	return run_scenario(scenarios, argv[argc > 0]);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
