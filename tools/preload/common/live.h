/*
 * What every helper has, by linking liblive.la: the side of the protocol that is inside the user's program.
 *
 * Each process keeps its figures in memory that it shares with the fastunwind command, so they outlast _exit, exec
 * and any signal, and no descriptor stays open. This part also follows the loader, and replaces the calls that start
 * another program.
 */
#ifndef FUW_PRELOAD_COMMON_LIVE_H
#define FUW_PRELOAD_COMMON_LIVE_H

#include "preload/common/shared.h"

/* Stack ids are below this. */
enum { LIVE_MAX_STACKS = 1 << 24 };

/*
 * Announces this process, and makes its area: zeroed memory for the tool's figures, which can grow to the capacity.
 * False when no fastunwind command is listening, or the process cannot be traced; the command is then told why.
 * It never allocates, so it may run before any constructor.
 *
 * Call it again in the child of a fork, before any other call here. Stack ids stay valid. The area from before is
 * still the parent's: copy from it what the child inherits, and close it.
 */
bool live_join(struct shared_memory *area, size_t capacity);

/*
 * LIVE_COMMON_SIZE bytes that the command and all its processes can write, or NULL. The first call in a program waits
 * up to a second for the command.
 */
enum { LIVE_COMMON_SIZE = 4096 };
void *live_common(void);

/* Waits up to a second for the command to see which processes have ended. The first live_common() does so too. */
void live_await_command(void);

/* Like getenv(), which does not work before libc's constructor, nor early in a shell that has its own. */
const char *live_getenv(const char *name);

/*
 * Tells the command of the loaded modules, and from then on of each one that is opened. Call it from the constructor.
 * In the command's own process it waits for their tables.
 */
void live_load_tables(void);

/* Takes up the tables that were compiled meanwhile. Signal-safe, and quick when there are none. */
void live_poll_tables(void);

/*
 * Stores a stack that was just captured, as modules and link-time addresses, and gives its id: equal for equal stacks,
 * 0 for an empty one or when there is no room. Lock-free and signal-safe.
 * Each is taken for a return address. hints is NULL, or count ids that the caller keeps between calls, at
 * first zero, to speed up stacks that share callers with the last.
 */
uint32_t live_stack(void *const *pcs, size_t count, uint32_t *hints);

/* Rises when a module has been unloaded. Ids remembered by raw addresses are good only while it stands still. */
extern _Atomic uint32_t live_generation;

/* A helper may define the rest. */

/* Brackets work of ours on the calling thread, which is not the program's. */
void live_own_work(bool begins);

/*
 * Bracket each call that starts another program, so that it inherits the mask and the actions that the program set.
 * They may run in the child of a vfork, so the first gives what the second needs and writes no memory.
 */
uint64_t live_before_exec(void);
void live_after_exec(uint64_t saved);

/* Called once the constructors of the libraries have run, unless live_load_tables() came first. */
void live_program_starts(void);

/* Called for each module that is opened later, with one of its addresses, before its constructors. */
void live_module_opens(const void *address);

/* True to have the helper moved back to the front of LD_PRELOAD when a script has put a library before it. */
bool live_must_come_first(void);

/* The name of the variable that holds the key. SESSION_VARIABLE by default. */
const char *live_key_variable(void);

#endif
