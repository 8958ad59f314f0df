/*
 * A call that captures its caller's stack starts in a few instructions that save the caller's registers untouched.
 * In a .S file,
 *
 *	ENTRY name, target, arguments
 *
 * exports `name`, which calls the hidden C function `target` with its own arguments (at most 5) and then a pointer to
 * the struct entry. Each such file ends with ENTRY_NOTES.
 */
#ifndef FUW_CORE_ARCH_ENTRY_H
#define FUW_CORE_ARCH_ENTRY_H

#if defined(__x86_64__)
#include "core/arch/x86_64/entry.h"
#elif defined(__aarch64__)
#include "core/arch/aarch64/entry.h"
#endif

#endif
