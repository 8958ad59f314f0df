/* Seeded random call trees. nodes.c and twins.c are compiled in many ways, as C or as C++; driver.c judges. */
#ifndef TREES_TREE_H
#define TREES_TREE_H

#include <stddef.h>
#include <stdint.h>

#include "fastunwind.h"

#ifdef __cplusplus
extern "C" {
#endif

#if __has_attribute(noipa)
#define FRAME __attribute__((noipa))
#else
#define FRAME __attribute__((noinline))
#endif
#define COUNT(array) (sizeof(array) / sizeof *(array))
/* Makes a variable real, without writing to it. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { MAX_FRAMES = 512 };

/* The next seeded number below limit. */
uint32_t draw(uint32_t limit);

__attribute__((noreturn)) void fail(const char *what);

/* Holds the levels under test against glibc, from here and from the context of a handler that is running. */
void check_stack(void);
void check_context(const void *ucontext);

/* Holds what the caller has just captured against glibc. */
void check_captured(void *const *pcs, size_t count);

/* Walks one tree of at most that depth, and checks at its leaves and at some of its nodes. */
void walk_tree(int depth);

/* Takes different paths to one pc at one stack pointer. */
void walk_twins(void);

#ifdef __cplusplus
}
#endif
#endif
