/* What `fastunwind report` reads. */
#ifndef FUW_REPORT_INPUT_H
#define FUW_REPORT_INPUT_H

#include "recording/recording.h"

struct debug_folders {
	const char **at;
	size_t count, capacity;
};

/* "-" is standard input. Failures are reported with message(), and leave nothing to free. */
bool input_read(struct recording *recording, const char *path, const struct debug_folders *folders);

/* What messages call it. */
const char *input_name(const char *path);

#endif
