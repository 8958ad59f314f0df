/* Writes the lines of fastunwind-trace(5), for frames of this process or of another. Signal-safe. */
#ifndef FUW_SELF_CRASH_WRITER_H
#define FUW_SELF_CRASH_WRITER_H

#include "fastunwind.h"

enum { RAW_TRACE_VERSION = 1 };

/* One trace being written. Set fd, tid and serial, and zero the rest. */
struct raw_writer {
	int fd;
	uint32_t tid, serial;
	uint32_t patience_ms; /* how long to wait for room in fd; 0 is for ever */
	int error;	      /* the first failure, as a negative errno value; nothing is written after it */
	size_t length;
	char *spill; /* a mapping that holds a line too long for `line` */
	char line[384];
};

/* module is NULL for an address outside every module. Its path, code_name, bias and build id are read. */
void fuw_raw_frame(struct raw_writer *writer, size_t position, uint64_t pc, uint8_t flags,
		   const struct fuw_module *module);

/* Ends the trace. Gives 0 or the first failure. */
int fuw_raw_end(struct raw_writer *writer, size_t frames, uint32_t stop);

/* Any other line: its kind, its fields, then send it. */
void fuw_raw_begin(struct raw_writer *writer, const char *kind);
void fuw_raw_number(struct raw_writer *writer, const char *key, int64_t value);
void fuw_raw_address(struct raw_writer *writer, const char *key, uint64_t value);
void fuw_raw_text(struct raw_writer *writer, const char *key, const char *value);
void fuw_raw_send(struct raw_writer *writer);

#endif
