/* libfastunwind-shadow: call paths of code that is built with -finstrument-functions. See fuw_shadow_id(3). */
#ifndef FASTUNWIND_SHADOW_H
#define FASTUNWIND_SHADOW_H

#include "fastunwind.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * The id of the whole current stack, or 0 when the depot is full. Signal-safe.
 * `from` is NULL, or the caller's __builtin_return_address(0): the stack then starts there.
 */
FUW_API uint32_t fuw_shadow_id(struct fuw_depot *depot, const void *from);

#ifdef __cplusplus
}
#endif
#endif
