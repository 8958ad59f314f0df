/* Reads what `perf record` wrote as a recording. See fastunwind-report(1). */
#ifndef FUW_SOURCES_PERF_FILE_H
#define FUW_SOURCES_PERF_FILE_H

#include "recording/recording.h"

enum { PERF_MAGIC_SIZE = 8 };

struct perf_file_options {
	const char *const *debug_folders;
	size_t folder_count;
	bool keeps_times; /* without them the recording has only sums, and does not grow with the file */
};

/* Also true for the kinds that perf_file_read() refuses by name. */
bool perf_file_is(const uint8_t *first_bytes, size_t size);

/*
 * Initialises the recording, and fills it from a file or pipe whose first bytes have been read. Its frames get names.
 * False after a message. Free the recording in either case.
 */
bool perf_file_read(struct recording *recording, FILE *stream, const uint8_t first_bytes[PERF_MAGIC_SIZE],
		    const char *name, const struct perf_file_options *options);

#endif
