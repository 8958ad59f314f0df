/* C++ and Rust names for people. */
#ifndef FUW_SYMBOLS_DEMANGLE_H
#define FUW_SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/* The names that were changed, by the address of the original. Starts as zero. */
struct name_cache {
	void *tree;
	const char *suffix; /* NULL, or what is added to every name */
};

/* Drops a symbol's version, and demangles if asked. Gives the name itself when there is nothing to change. */
const char *fuw_readable_name(struct name_cache *cache, const char *name, bool demangle);
void fuw_name_cache_free(struct name_cache *cache);

static inline bool fuw_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

#endif
