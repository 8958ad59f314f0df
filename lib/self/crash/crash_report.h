/* Writes one raw crash report. Signal-safe. */
#ifndef FUW_SELF_CRASH_CRASH_REPORT_H
#define FUW_SELF_CRASH_CRASH_REPORT_H

#include "self/crash/context.h"
#include "self/crash/mapped_path.h"
#include "self/crash/trace.h"

enum { CRASH_SHALLOW_FRAMES = 256 };

/* Static, because the handler may have little stack and the process no memory left. */
struct crash_room {
	struct local_writer writer;
	struct fuw_trace trace;
	void *pcs[CRASH_SHALLOW_FRAMES];
	uint8_t flags[CRASH_SHALLOW_FRAMES];
	char program[PATH_MAX];
};

void fuw_crash_report(int fd, const struct delivery *delivery, struct crash_room *room);

#endif
