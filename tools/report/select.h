/* The filters of `fastunwind report`. They act on the recording, so every format obeys them. */
#ifndef FUW_REPORT_SELECT_H
#define FUW_REPORT_SELECT_H

#include "recording/recording.h"

#define END_OF_TIME UINT64_MAX

/* What is kept passes each kind of filter, by any one item of that kind. An empty list lets all pass. */
struct selection {
	RECORDED(const char *) threads; /* ids, names, or patterns as for the shell */
	RECORDED(uint32_t) pids;
	RECORDED(const char *) focuses; /* parts of a function's name, or extended regular expressions */
	uint64_t from_ns, to_ns;	/* to_ns is END_OF_TIME when there is no end */
};

/*
 * Leaves only what is selected. False, after a message, when the recording lacks the threads, processes or times that
 * are asked for. A base need not have the threads and processes.
 */
bool selection_apply(const struct selection *selection, struct recording *recording, const char *name, bool is_base);

bool selection_limits_time(const struct selection *selection);
void selection_free(struct selection *selection);

#endif
