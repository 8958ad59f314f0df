/* Changes what the functions of a loaded module resolve to. */
#ifndef FUW_PRELOAD_HEAP_TRACE_REBIND_H
#define FUW_PRELOAD_HEAP_TRACE_REBIND_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct rebinding {
	int memory; /* /proc/self/mem, through which no protection has to change */
	uint32_t serial;
	bool holds_loader_lock; /* as a constructor does, so the lists of modules stand still */
	bool has_failed;
};

struct rebinding rebinding_begin(void);

/* False when something could not be written. */
bool rebinding_end(const struct rebinding *rebinding);

/* The address of the module's own definition of a function, or 0. */
uint64_t find_function(const struct link_map *module, const char *name);

/* From now on, the loader and dlsym() give the new address where the module defined the name as the old one. */
void rebind_function(struct rebinding *rebinding, const struct link_map *module, const char *name, uint64_t old,
		     uint64_t new);

typedef uint64_t replacer(const struct rebinding *rebinding, uint64_t address);

/* Replaces what the modules of this one's namespace have bound already. `replace` gives most addresses back. */
void rebind_references(struct rebinding *rebinding, const struct link_map *module, replacer *replace);

#endif
