/* Generated code that a JIT has announced to another unwinder. A private export for lib/interpose; it may block. */
#ifndef FUW_SETUP_ANNOUNCED_H
#define FUW_SETUP_ANNOUNCED_H

#include "fastunwind.h"

enum announcement {
	ANNOUNCES_NOTHING, /* withdraws what that address has announced */
	ANNOUNCES_FDE,	   /* as LLVM's libunwind takes it */
	ANNOUNCES_SECTION, /* CIEs and FDEs, up to a length of zero */
	ANNOUNCES_SECTIONS /* pointers to such sections, up to NULL */
};

/* Registers each function that the data describes. Does nothing if that address has been announced already. */
FUW_API void fuw_private_announce(const void *data, enum announcement form);

#endif
