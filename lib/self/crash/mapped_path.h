/* Which file the kernel says is mapped at an address. Signal-safe. */
#ifndef FUW_SELF_CRASH_MAPPED_PATH_H
#define FUW_SELF_CRASH_MAPPED_PATH_H

#include <limits.h>
#include <stdint.h>

enum { MAPPED_PATH_ROOM = 2 * PATH_MAX };

/* Leaves the absolute path at the start of `room`, or an empty string. */
void fuw_mapped_path(uintptr_t address, char room[MAPPED_PATH_ROOM]);

#endif
