/*
 * The definition that one of ours hides. dlsym(RTLD_NEXT) would not do: it allocates, changes what dlerror() says, and
 * cannot see a library that was opened with RTLD_LOCAL.
 */
#ifndef FUW_INTERPOSE_NEXT_H
#define FUW_INTERPOSE_NEXT_H

#include "core/base/compiler.h"
#include "interpose/exports.h"
#include "self/space/private.h"

#include <stdatomic.h>

/* Weak, so that the real definition takes its place when both are linked statically. */
#define REPLACEMENT __attribute__((weak, visibility("default")))

struct next {
	const char *name;
	const char *marker;	   /* a name that the real library defines, and no replacement does */
	_Atomic uintptr_t address; /* kept only if its module can never be unloaded */
};

struct exporter {
	struct loaded_image module;
	struct exports exports;
};

/* The module that holds an address, if it has dynamic symbols. Signal-safe. */
bool fuw_exporter_at(uint64_t address, struct exporter *exporter);

/* Where a call from the code at `caller` would have gone, or 0. Takes the lock of dl_iterate_phdr(). */
uintptr_t fuw_find_next(struct next *next, uint64_t caller);

static inline uintptr_t kept_next(const struct next *next)
{
	return atomic_load_explicit(&next->address, memory_order_relaxed);
}

static inline uintptr_t next_definition(struct next *next, uint64_t caller)
{
	const uintptr_t address = kept_next(next);

	return LIKELY(address) ? address : fuw_find_next(next, caller);
}

/* Signal-safe. */
bool fuw_is_in_llvm_libunwind(uint64_t address);

#endif
