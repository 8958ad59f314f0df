/* Raw traces of this process's own frames. Signal-safe. */
#ifndef FUW_SELF_CRASH_TRACE_H
#define FUW_SELF_CRASH_TRACE_H

#include "self/crash/writer.h"

struct local_writer {
	struct raw_writer raw;
	struct fuw_module module;
	char *full_path; /* a mapping, for the module at full_path_start that was loaded by a relative path */
	uintptr_t full_path_start;
};

/* Starts a trace with a new id. */
void fuw_local_writer_start(struct local_writer *writer, int fd);

/* Writes the frames from `first` up to `end`. */
void fuw_local_writer_frames(struct local_writer *writer, const struct fuw_trace *trace, size_t first, size_t end);

/* Gives 0 or the first failure. */
int fuw_local_writer_end(struct local_writer *writer, const struct fuw_trace *trace);

#endif
