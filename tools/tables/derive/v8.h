/*
 * V8's built-in functions are one stretch without CFI inside node, Chromium and their kin. They pop their callers'
 * arguments, so the height after a call is unknown, but they keep frame pointers, which the walker follows. So only the
 * instructions that run before a function has made its frame get rules.
 */
#ifndef FUW_TABLES_DERIVE_V8_H
#define FUW_TABLES_DERIVE_V8_H

#include "core/cfi/cfi.h"

/* Goes by the code, since symbols may be stripped. */
bool holds_v8_builtins(struct section code);

#endif
