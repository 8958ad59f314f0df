/* The two formats behind jit_file.h. Each reader starts as zero. */
#ifndef FUW_SYMBOLS_JIT_FORMATS_H
#define FUW_SYMBOLS_JIT_FORMATS_H

#include "symbols/jit_history.h"

/* No line or record may be longer. */
enum { JIT_RECORD_LIMIT = 256 << 20 };

/* Some of a file. A reader takes whole lines or records from the front of `rest`, and leaves the others. */
struct jit_input {
	struct bytes rest;
	uint64_t time; /* for code that has none of its own */
	bool is_last;  /* the file has no more, for now */
};

struct perf_map_reader {
	struct jit_code *unfinished; /* from a last line that had no end yet */
};

struct jitdump_reader {
	struct bytes eh_frame, lines; /* for the code that comes next */
	uint64_t lines_start;
	bool has_header, has_other_clock;
};

/* Whether a file that starts so is a jitdump, or may still become one. */
bool fuw_is_jitdump(struct bytes start);

/* Each gives 0, -ENOMEM or -ENOEXEC. */
int fuw_perf_map_read(struct perf_map_reader *reader, struct jit_input *input, struct jit_history *history);
int fuw_jitdump_read(struct jitdump_reader *reader, struct jit_input *input, struct jit_history *history);

#endif
