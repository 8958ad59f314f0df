/* What a module's machine code shows of who can have called whom. */
#ifndef FUW_TARGET_CALLS_H
#define FUW_TARGET_CALLS_H

#include "target/catalog.h"

/* For a callee that is not in the caller's module. */
#define IN_OTHER_MODULE UINT64_MAX

/*
 * Whether a frame at `callee` can be the next below a return address. Both are link-time addresses. It is false only
 * after a direct call of a function that neither holds the callee nor can jump to it.
 */
bool call_can_reach(const struct module_file *file, uint64_t return_address, uint64_t callee);

#endif
