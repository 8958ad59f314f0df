/*
 * An address space for pprof. A recording has link-time addresses, which overlap between modules, while pprof wants
 * those of one process: an address, less its mapping's start, plus its offset, is the instruction's place in the file.
 */
#ifndef FUW_REPORT_MAPPINGS_H
#define FUW_REPORT_MAPPINGS_H

#include "recording/recording.h"

struct pprof_mapping {
	uint32_t module;
	uint64_t start, limit, file_offset;
	uint64_t bias; /* added to a link-time address */
};

struct pprof_mappings {
	RECORDED(struct pprof_mapping) list; /* the program first */
	uint32_t *of_frame;		     /* a position plus one; 0 for a frame in no module */
};

void pprof_mappings_init(struct pprof_mappings *mappings, const struct recording *recording);
void pprof_mappings_free(struct pprof_mappings *mappings);

#endif
