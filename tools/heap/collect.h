/* Turns the figures of a traced process into entries of a recording. */
#ifndef FUW_HEAP_COLLECT_H
#define FUW_HEAP_COLLECT_H

#include "session/session.h"

/* A zeroed one is empty. */
struct heap_outcome {
	bool leaks_are_unknown;	      /* some process could not be traced or searched */
	RECORDED(uint32_t) cut_short; /* processes that are gone without having called exit() or _exit() */
};

/* For session.collect and session.complete, with a struct heap_outcome as the argument. */
void heap_collect(void *outcome, struct recording *recording, struct traced *traced);
void heap_complete(void *outcome, struct recording *recording);

#endif
