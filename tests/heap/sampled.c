/* Allocations of many sizes, in patterns that repeat with the sampling interval. Prints each site's figures for one
 * round. */
#include "tests/heap/subject.h"

#include <math.h>
#include <pthread.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc, clang-analyzer-optin.portability.UnixAPI): what is live is the subject */
enum { INTERVAL = 4096 };

void *_Znwm(size_t size);
void _ZdlPv(void *block);

/* The variance of a block's estimate is size^2 * (1 - chance) / chance. */
struct truth {
	const char *name;
	double blocks, bytes, block_variance, byte_variance;
	double most_weight; /* the blocks that one sample can stand for */
};

static int round_number;

static void count(struct truth *truth, size_t size)
{
	if (round_number)
		return;

	const double odds = 1 / expm1(((double)size + 1) / INTERVAL);

	truth->blocks++;
	truth->bytes += (double)size;
	truth->block_variance += odds + 0.25 / (1 + odds);
	truth->most_weight = fmax(truth->most_weight, 1 + odds);
	truth->byte_variance += odds * (double)size * (double)size;
}

#define DEFINE_SITE(name, call)                                    \
	static struct truth name##_truth = {#name, 0, 0, 0, 0, 0}; \
	SITE void *name(size_t size)                               \
	{                                                          \
		count(&name##_truth, size);                        \
		return used(call);                                 \
	}

DEFINE_SITE(tiny, malloc(size))
DEFINE_SITE(small_part, malloc(size))
DEFINE_SITE(large_part, malloc(size))
DEFINE_SITE(one_interval, calloc(1, size))
DEFINE_SITE(any_size, realloc(NULL, size))
DEFINE_SITE(by_new, _Znwm(size))
DEFINE_SITE(kept, malloc(size))
DEFINE_SITE(in_thread, malloc(size))

/* The depth of the stack tells the rounds apart. */
SITE void at_depth(int depth, void (*run)(void))
{
	if (depth)
		at_depth(depth - 1, run);
	else
		run();
	__asm__ volatile("");
}

static void allocate_once(void)
{
	free(in_thread(INTERVAL));
}

static void *run_thread(void *unused)
{
	at_depth(round_number, allocate_once);
	return unused;
}

static void run_round(void)
{
	for (int i = 0; i < 52000; i++)
		free(tiny(8));
	for (int i = 0; i < 6400; i++) {
		free(small_part(64));
		free(large_part(INTERVAL - 64));
	}
	for (size_t i = 0; i < 2100; i++) {
		free(one_interval(INTERVAL));
		free(any_size(i * 7919 % ((size_t)1 << i % 16)));
		_ZdlPv(by_new(200));
		kept(200);
	}
	for (int i = 0; i < 100; i++) {
		pthread_t id;

		REQUIRE(pthread_create(&id, NULL, run_thread, NULL) == 0 && pthread_join(id, NULL) == 0);
	}
}

/* Each of 200 processes has one chance in two of a sample. */
static void run_children(char *program)
{
	for (int i = 0; i < 200; i++) {
		const pid_t child = fork();

		if (!child && setting("EXEC", 0))
			execl(program, program, "child", NULL);
		if (!child)
			_exit(!kept(INTERVAL * 7 / 10));
		await(child);
	}
}

int main(int argc, char **argv)
{
	const struct truth *const truths[] = {&tiny_truth,	   &small_part_truth, &large_part_truth,
					      &one_interval_truth, &any_size_truth,   &by_new_truth,
					      &kept_truth,	   &in_thread_truth};

	if (argc > 1 && strcmp(argv[1], "child") == 0)
		return !kept(INTERVAL * 7 / 10);
	if (argc > 1) {
		run_children(argv[0]);
		return EXIT_SUCCESS;
	}
	for (; round_number < (int)setting("ROUNDS", 1); round_number++)
		at_depth(round_number, run_round);
	for (size_t i = 0; i < sizeof truths / sizeof(struct truth *); i++)
		printf("%s %.0f %.0f %.1f %.1f %.0f\n", truths[i]->name, truths[i]->blocks, truths[i]->bytes,
		       sqrt(truths[i]->block_variance), sqrt(truths[i]->byte_variance), truths[i]->most_weight);
	return EXIT_SUCCESS;
}
/* NOLINTEND(clang-analyzer-unix.Malloc, clang-analyzer-optin.portability.UnixAPI) */
