/* Turns the figures of a traced process into entries of a recording. */
#ifndef FUW_HEAP_COLLECT_H
#define FUW_HEAP_COLLECT_H

#include "recording/session.h"

struct heap_outcome {
	size_t process_count;
	bool leaks_are_unknown; /* some process could not be traced or searched */
};

/* For session.collect, with a struct heap_outcome as the argument. */
void heap_collect(void *outcome, struct recording *recording, struct traced *traced);

#endif
