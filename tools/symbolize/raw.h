/* Reads one line of a raw trace: see fastunwind-trace(5). To resolve a whole log, use filter.h. */
#ifndef FUW_SYMBOLIZE_RAW_H
#define FUW_SYMBOLIZE_RAW_H

#include "symbolize/stack.h"

enum { RAW_VERSION = 1 };

enum raw_kind {
	RAW_NONE,    /* other text */
	RAW_NEWER,   /* of a version that we do not know */
	RAW_DAMAGED, /* a value is missing or malformed */
	RAW_UNKNOWN, /* of a kind that we do not know */
	RAW_CRASH,
	RAW_THREAD,
	RAW_FRAME,
	RAW_REPEAT,
	RAW_OMIT,
	RAW_END
};

struct raw_line {
	enum raw_kind kind;
	uint64_t version;
	uint64_t tid, serial;	      /* the trace's id */
	const char *prefix;	      /* the text before "fuw:" */
	struct stack_heading heading; /* crash and thread */
	struct stack_frame frame;     /* frame */
	uint64_t frames, times;	      /* repeat, omit and end */
	const char *stop;	      /* end */
	char *storage;		      /* holds all of those strings; for free() */
};

/* The line need not end with a null byte. storage is NULL unless the kind is RAW_CRASH or a later one. */
void raw_parse(const char *line, size_t length, struct raw_line *raw);

#endif
