/* For programs that `fastunwind heap` traces. Each scenario is a function, which the first argument names. */
#ifndef FUW_TESTS_HEAP_SUBJECT_H
#define FUW_TESTS_HEAP_SUBJECT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define REQUIRE(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* Tests find blocks by the name of the function that allocated them. */
#define SITE __attribute__((noinline)) static

struct scenario {
	const char *name;
	void (*run)(void);
};

/* The compiler must really allocate the block. */
static inline void *used(void *block)
{
	REQUIRE(block);
	__asm__ volatile("" : : "r"(block) : "memory");
	return block;
}

static inline void await(pid_t child)
{
	int status;

	REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static inline uint64_t setting(const char *name, uint64_t otherwise)
{
	const char *const text = getenv(name);

	return text ? strtoull(text, NULL, 10) : otherwise;
}

/* From the variable SEED on. */
static inline uint64_t random_below(uint64_t limit)
{
	static uint64_t state;

	state = (state ? state : setting("SEED", 1)) * UINT64_C(6364136223846793005) + 1442695040888963407;
	return (state >> 24) % limit;
}

static inline int run_scenario(const struct scenario *scenarios, const char *name)
{
	for (; scenarios->name; scenarios++) {
		if (name && strcmp(scenarios->name, name) == 0) {
			scenarios->run();
			return EXIT_SUCCESS;
		}
	}
	return EXIT_FAILURE;
}

#endif
