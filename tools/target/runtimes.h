/* What we know of the runtimes that generate code. */
#ifndef FUW_TARGET_RUNTIMES_H
#define FUW_TARGET_RUNTIMES_H

#include <stdbool.h>

struct runtime {
	const char *file;   /* a pattern for the name of one of its modules */
	const char *advice; /* how to have it name its code */
	/* Its code can be entered with a frame in place, or moves its caller's, so no rules follow from the
	 * instructions. */
	bool defies_analysis;
	bool has_code_cache; /* see code_cache.h */
};

/* The runtime that a module is part of, or NULL. */
const struct runtime *runtime_of_module(const char *path);

/* As defies_analysis, for a runtime that is linked into another program and known by the names that it gives. */
bool name_defies_analysis(const char *name);

#endif
