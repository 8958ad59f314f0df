/* A loaded module's dynamic symbols, without the loader's lock and heap. Signal-safe. */
#ifndef FUW_INTERPOSE_EXPORTS_H
#define FUW_INTERPOSE_EXPORTS_H

#include "core/image/image.h"

/* The loader has used all of this, so it is trusted. */
struct exports {
	const Elf64_Sym *symbols;
	const char *names;
	const char *soname; /* may be NULL */
	const Elf64_Dyn *dynamic;
	const uint32_t *gnu_hash, *sysv_hash; /* one may be NULL */
	uint64_t bias;
};

/* False for a module that has no dynamic symbols. */
bool fuw_exports_of(const struct image *image, struct exports *exports);

size_t fuw_exports_count(const struct exports *exports);

/* The address at which the module defines a name, or 0. */
uintptr_t fuw_exports_find(const struct exports *exports, const char *name);

/* Whether the module was linked with that library. */
bool fuw_exports_need(const struct exports *exports, const char *soname);

#endif
