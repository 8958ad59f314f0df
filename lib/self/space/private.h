/*
 * What libfastunwind exports for our other libraries alone, under a symbol version that names the release. No
 * promise is made of these. All are signal-safe.
 */
#ifndef FUW_SELF_SPACE_PRIVATE_H
#define FUW_SELF_SPACE_PRIVATE_H

#include "core/arch/entry.h"
#include "core/cfi/cfi.h"
#include "core/image/image.h"
#include "fastunwind.h"

/* fuw_backtrace(), fuw_capture() and fuw_depot_capture() for the caller of an ENTRY function. stop may be NULL. */
FUW_API size_t fuw_private_backtrace(void **pcs, size_t max, const struct entry *entry, enum fuw_stop *stop);
FUW_API int fuw_private_capture(struct fuw_trace *trace, const struct entry *entry);
FUW_API uint32_t fuw_private_depot_capture(struct fuw_depot *depot, size_t max, const struct entry *entry,
					   enum fuw_stop *stop);

/* What the FDE that covers a lookup address says. */
FUW_API bool fuw_private_function_at(uint64_t address, struct cfi_function *function);

struct loaded_image {
	struct image image;
	uint64_t start, end;
	const char *path;
	bool is_permanent; /* it can never be unloaded */
};

/* The module that holds an address. */
FUW_API bool fuw_private_image_at(uint64_t address, struct loaded_image *loaded);

#endif
