/* What `fastunwind report` reads: a recording, which can be given more names, or perf's file. */
#ifndef FUW_REPORT_INPUT_H
#define FUW_REPORT_INPUT_H

#include "recording/recording.h"

struct debug_folders {
	const char **at;
	size_t count, capacity;
};

/*
 * Fills a zeroed recording, which is to be freed in any case. "-" is standard input. False after a message. The
 * samples' times may be left out unless they are needed.
 */
bool input_read(struct recording *recording, const char *path, const struct debug_folders *folders, bool needs_times);

/* What messages call it. */
const char *input_name(const char *path);

#endif
