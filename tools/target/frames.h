/* Where addresses become the frames of the catalog's recording, and where those get their names. */
#ifndef FUW_TARGET_FRAMES_H
#define FUW_TARGET_FRAMES_H

#include "target/target.h"

/* Its module in the recording. */
uint32_t module_file_record(struct module_file *file);

/* The frame for a link-time address inside an instruction. */
uint32_t module_file_frame(struct module_file *file, uint64_t address);

/* The frame for an address of the process as it is now, in a module or in generated code. See address_inside(). */
uint32_t target_frame(struct target *target, uint64_t address);

/* The stack for a walk with flags, on top of `caller`, which is mostly 0. */
uint32_t target_stack(struct target *target, const struct fuw_trace *trace, uint32_t caller);

/*
 * Gives functions, files and lines to each frame that has none. A module that the catalog did not add is looked for
 * by its path and build id. This may run in a fork of the command.
 */
void catalog_name_frames(struct catalog *catalog);

#endif
