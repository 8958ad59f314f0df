/* A core as a target. */
#ifndef FUW_TARGET_CORE_TARGET_H
#define FUW_TARGET_CORE_TARGET_H

#include "target/core_file.h"

/* The core must stay open for as long as the target. */
struct target *core_target_open(struct core_file *core, struct catalog *catalog);

/*
 * Takes this file for the core's program, as target_give_file() does. If the core has no list of files, the program
 * leads to the loader's list of libraries.
 */
int core_target_give_program(struct target *target, const struct core_file *core, const char *path);

#endif
