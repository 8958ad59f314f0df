/* A recording as a file. fastunwind-recording(5) gives the layout. */
#ifndef FUW_RECORDING_FILE_H
#define FUW_RECORDING_FILE_H

#include "recording/recording.h"

#include <stdio.h>

#define RECORDING_MAGIC "\211FUWREC\n"
#define RECORDING_MAX_SIZE (UINT64_C(2) << 30)
enum { RECORDING_VERSION = 1 };

struct recording_header {
	char magic[8];
	uint32_t version;
	uint32_t kind;
	uint64_t size;	   /* of the body that follows */
	uint64_t checksum; /* XXH3-64 of the body, with the kind as the seed */
};
_Static_assert(sizeof(struct recording_header) == 32, "a change here is a new version of the format");

/* False when it is larger than a reader accepts. Write errors are left in the stream. */
bool recording_write(const struct recording *recording, FILE *stream);

/* Fills an initialised recording from a file's body. Gives NULL, or what is wrong with it. */
const char *recording_decode(struct recording *recording, const uint8_t *body, size_t size);

/* "-" is standard input. Failures are reported with message(), and leave nothing to free. */
bool recording_read(struct recording *recording, const char *path);

#endif
