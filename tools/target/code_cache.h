/*
 * HotSpot's code cache, read from outside by the description of its own structs that libjvm exports for debuggers. The
 * process may be changing it, or may have damaged it, so nothing in it is trusted.
 */
#ifndef FUW_TARGET_CODE_CACHE_H
#define FUW_TARGET_CODE_CACHE_H

#include <fastunwind-snapshot.h>
#include <stdbool.h>

/* The variables of libjvm that lead to the description. */
enum { CODE_CACHE_EXPORTS = 11 };
extern const char *const code_cache_exports[CODE_CACHE_EXPORTS];

struct code_cache;

/* Takes the address of each export. NULL if the cache is not yet set up, or is of a layout that we do not know. */
struct code_cache *code_cache_open(const uint64_t exports[CODE_CACHE_EXPORTS], fuw_memory_reader *read, void *read_arg);
void code_cache_close(struct code_cache *cache);

/* HotSpot's word for one piece of code: a compiled method, the interpreter, or stubs. */
struct blob {
	uint64_t start, end;
	uint64_t serial;     /* tells it from other code that has started there */
	uint32_t frame_size; /* CFA - sp at each call; 0 when it does not say */
	bool is_interpreter;
	uint64_t method; /* 0 unless it is a compiled one */
	char title[64];
};

bool code_cache_find(const struct code_cache *cache, uint64_t address, struct blob *blob);

/* As java.util.HashMap.put, or else the title. For free(). NULL when a method's name cannot be read. */
char *code_cache_name(const struct code_cache *cache, const struct blob *blob);

#endif
