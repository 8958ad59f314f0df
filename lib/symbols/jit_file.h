/* A perf map or a jitdump: what a runtime says of the code that it generates, read as the file grows. */
#ifndef FUW_SYMBOLS_JIT_FILE_H
#define FUW_SYMBOLS_JIT_FILE_H

#include "symbols/bytes.h"

#include <sys/types.h>

/* One piece of code. It lasts as long as its file. */
struct jit_code {
	size_t number; /* as for fuw_jit_code() */
	uint64_t start, size;
	uint64_t time;	  /* since when it lies there: CLOCK_MONOTONIC, in nanoseconds */
	const char *name; /* that of a perf map's last line changes when the rest of the line arrives */
	/* The rest comes from a jitdump alone, and may be empty. */
	struct bytes instructions;
	struct bytes eh_frame;
	uint64_t eh_frame_address; /* what its relative pointers count from */
	struct bytes lines;	   /* for fuw_jit_line() */
	uint64_t first_start;	   /* where it lay before it was moved; the lines count from there */
};

struct jit_file;

#define JIT_ANY_OWNER ((uid_t)-1)
#define JIT_LATEST UINT64_MAX

/*
 * Opens either kind, and reads nothing yet. Anybody can put a file into /tmp, so it must be a regular file, and no
 * link, of `owner` or of root: otherwise the result is -EPERM. It holds one descriptor.
 */
int fuw_jit_open(const char *path, uid_t owner, struct jit_file **file);

/* Likewise from a descriptor, which it takes over even when it fails. */
int fuw_jit_adopt(int fd, uid_t owner, struct jit_file **file);
void fuw_jit_close(struct jit_file *file);

/*
 * Reads what was written since the last call, in two system calls if that is nothing. A perf map has no times, so its
 * new lines count from `time`. Gives 0, -ENOEXEC for a jitdump that is damaged or of another byte order, or another
 * negative errno value. What was read before the failure stays.
 */
int fuw_jit_update(struct jit_file *file, uint64_t time);

/* Reads what is left and closes the descriptor, once the process has ended. Later updates do nothing. */
int fuw_jit_finish(struct jit_file *file, uint64_t time);

/* Lets a finished file go on from where it was. Gives what fuw_jit_open() gives. */
int fuw_jit_reopen(struct jit_file *file, const char *path, uid_t owner);

/* The code that lay there at that time, or else the first to lie there later: some runtimes write at their end. */
const struct jit_code *fuw_jit_find(const struct jit_file *file, uint64_t address, uint64_t time);

/* All code, in the order of the file. NULL after the last. */
const struct jit_code *fuw_jit_code(const struct jit_file *file, size_t number);

/* False when the address has no line. */
bool fuw_jit_line(const struct jit_code *code, uint64_t address, const char **source, uint32_t *line);

#endif
