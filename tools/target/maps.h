/* Reads /proc/PID/maps. */
#ifndef FUW_TARGET_MAPS_H
#define FUW_TARGET_MAPS_H

#include "target/target.h"

#include <stdio.h>

struct maps_reader {
	FILE *file; /* NULL if it cannot be opened: then there are no mappings */
	char *line;
	size_t capacity;
};

struct maps_reader maps_open(pid_t pid);

/*
 * Fills in the next mapping, but for its path, and gives its name: a path, a word such as "[vdso]", or "".
 * The name lasts until the next call. NULL at the end.
 */
const char *maps_next(struct maps_reader *maps, struct mapping *mapping);

void maps_close(struct maps_reader *maps);

#endif
