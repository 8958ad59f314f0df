/* What the files behind live.h share, with each other and with the crash helper. */
#ifndef FUW_PRELOAD_COMMON_PRIVATE_H
#define FUW_PRELOAD_COMMON_PRIVATE_H

#include "preload/common/program.h"
#include "preload/common/protocol.h"

/* NULL until live_join() has succeeded. */
extern struct store *live_store;
extern struct shared_memory live_store_memory, live_stack_memory;

/* All zero until live_find_key() has given true. That keeps it, since the program may clear its environment. */
extern struct session_key live_key;
bool live_find_key(char *const *environment);

/* The value of a variable, or NULL. */
const char *live_variable(char *const *environment, const char *name);

/* A new connection to the fastunwind command, or a negative errno value. */
int live_connect(void);

struct enclosures {
	const char *text;
	size_t text_size;
	int fds[REQUEST_FDS];
	size_t fd_count;
};

/* Fills in the secret and the sender. Gives 0 or a negative errno value. */
int live_send(int connection, struct helper_request *request, const struct enclosures *enclosures);

/* True once the connection has an answer or is closed. */
bool live_await(int connection, int timeout_ms);

/* Tells the command, before exec and after its failure, how this program ended. */
void live_mark_exec(bool has_execed);

/* Whether there is a seccomp filter under which our calls have not been tried. */
bool live_is_confined(void);

/* The same, but true also when /proc cannot tell. */
bool live_may_be_confined(void);

/* Under such a filter, tries them in a copy of this process. */
bool live_may_join(void);

/* The bytes at a place in the store, or NULL when they cannot be mapped. Signal-safe, as are the next three. */
void *live_store_at(uint32_t place, size_t size);

/* The module's number, which it is given if need be. 0 when there is no room. */
uint32_t live_module(const struct fuw_module *module);
struct stored_module *live_module_at(uint32_t number);

/* Adds a record with a pid of 0. NULL when there is no room, or no store. */
struct stored_child *live_note_child(const char *path, enum obstacle obstacle);

/* Starts a generation if stacks were stored with another module where this one lies. */
void live_note_load(const struct fuw_module *module);

/* For the child of a fork, in which other threads' work has stopped half way. */
void live_reset_loader(void);

#endif
