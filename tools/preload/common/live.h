/*
 * The side of a recording that is inside the traced process; a preloaded library links tools/recording/liblive.la.
 *
 * Each process adds up its figures in memory that it shares with the fastunwind command, so they outlast _exit, exec
 * and any signal, and no descriptor stays open. This part also has the tables of new modules compiled and loaded.
 */
#ifndef FUW_PRELOAD_COMMON_LIVE_H
#define FUW_PRELOAD_COMMON_LIVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Stack ids are below this. */
enum { LIVE_MAX_STACKS = 1 << 24 };

/*
 * Announces this process, and gives that many zeroed bytes, which cost nothing until touched, for the tool's figures.
 * NULL: no fastunwind command is listening. It never allocates, so it may run before any constructor.
 *
 * Call it again in the child of a fork, before any other call here. Stack ids stay valid. The area from before is
 * still the parent's: copy from it what the child inherits, then munmap it.
 */
void *live_open(size_t area_size);

/* Like getenv(), which does not work before libc's constructor, nor early in a shell that has its own. */
const char *live_getenv(const char *name);

/* May block and allocate. Call it from the constructor; it runs by itself for libraries opened later. */
void live_load_tables(void);

/* The tool defines this. It brackets live_load_tables() on the calling thread, whose work is not the program's. */
void live_own_work(bool begins);

/*
 * Stores a stack that was just captured, as modules and link-time addresses, and gives its id: equal for equal stacks,
 * 0 for an empty one or when there is no room. Lock-free and signal-safe.
 * Each is taken for a return address. hints is NULL, or count ids that the caller keeps between calls, at
 * first zero, to speed up stacks that share callers with the last.
 */
uint32_t live_stack(void *const *pcs, size_t count, uint32_t *hints);

/* Rises when a module has been unloaded. Ids remembered by raw addresses are good only while it stands still. */
extern _Atomic uint32_t live_generation;

#endif
