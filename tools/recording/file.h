/* A recording as a file. fastunwind-recording(5) gives the layout. */
#ifndef FUW_RECORDING_FILE_H
#define FUW_RECORDING_FILE_H

#include "recording/recording.h"
#include "recording_format/encode.h"

#include <stdio.h>

/* False when it is larger than a reader accepts. Write errors are left in the stream. */
bool recording_write(const struct recording *recording, FILE *stream);

/* Fills an initialised recording from the body of a file of that version. Gives NULL, or what is wrong with it. */
const char *recording_decode(struct recording *recording, uint32_t version, const uint8_t *body, size_t size);

/* Gives stdin for "-", and NULL after a message. */
FILE *recording_open(const char *path);

/* Failures are reported with message(), and leave nothing to free. */
bool recording_read(struct recording *recording, const char *path);

/* The same for an open stream, from which the caller has taken the first `taken` bytes: at most 8. */
bool recording_read_stream(struct recording *recording, FILE *stream, const char *name, const void *start,
			   size_t taken);

#endif
