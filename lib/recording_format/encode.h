/* The layout of a recording's file, and its one writer. See fastunwind-recording(5). */
#ifndef FUW_RECORDING_FORMAT_ENCODE_H
#define FUW_RECORDING_FORMAT_ENCODE_H

#include "recording_format/model.h"

#define RECORDING_MAGIC "\211FUWREC\n"
#define RECORDING_MAX_SIZE (UINT64_C(2) << 30)
enum { RECORDING_VERSION = 2 };

struct recording_header {
	char magic[8];
	uint32_t version;
	uint32_t kind;
	uint64_t size;	   /* of the body that follows */
	uint64_t checksum; /* XXH3-64 of the body, with the kind as the seed */
};
_Static_assert(sizeof(struct recording_header) == 32, "a change here is a new version of the format");

enum run_flag { RUN_IS_SNAPSHOT = 1, RUN_OMITS_KERNEL = 2 };

/* A section refers only to those with lower tags. */
enum section_tag {
	SECTION_STRINGS = 1,
	SECTION_RUN,
	SECTION_NOTES,
	SECTION_MODULES,
	SECTION_FRAMES,
	SECTION_STACKS,
	SECTION_PROCESSES,
	SECTION_THREADS,
	SECTION_ENTRIES,
	SECTION_SEGMENTS,
	SECTION_SAMPLES,
	SECTION_MOMENTS,
	SECTION_TAGS
};

/*
 * Gives the whole file in a block from malloc, and 0; or -ENOMEM, or -EFBIG when a reader would refuse its size.
 * Position 0 of strings, modules, stacks and threads is not read, and a list with a count of 0 is empty.
 * Equal strings, frames and stacks may repeat: the reader merges them.
 */
int fuw_recording_encode(const struct recording *recording, uint8_t **file, size_t *size);

#endif
