/* For programs that `fastunwind heap` traces. Each scenario is a function, which the first argument names. */
#ifndef FUW_TESTS_HEAP_SUBJECT_H
#define FUW_TESTS_HEAP_SUBJECT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
