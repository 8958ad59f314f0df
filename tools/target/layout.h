/* Finds the module that holds an address, by the target's mappings and the ELF headers at their starts. */
#ifndef FUW_TARGET_LAYOUT_H
#define FUW_TARGET_LAYOUT_H

#include "core/image/image.h"
#include "target/target.h"

enum { HEAD_BYTES = 4096 };

struct layout {
	const struct mapping *first;
	uint64_t start, end;
	struct image image; /* the headers, with the bias */
	bool is_from_memory;
	uint32_t build_id_size; /* 0 unless the target's memory shows it */
	uint8_t build_id[FUW_BUILD_ID_MAX];
	_Alignas(8) uint8_t head[HEAD_BYTES];
};

/* Where memory lacks the headers, they are read from the file, under root. False outside every module. */
bool layout_find(struct layout *layout, const struct target *target, const char *root, uint64_t address);

/* As that, for the vDSO. `first` is NULL. */
bool layout_find_vdso(struct layout *layout, const struct target *target, uint64_t address);

/* Puts a file together from the module's memory. Gives its descriptor, or -1 if some of that is not to be had. */
int layout_rebuild_file(const struct layout *layout, const struct target *target);

#endif
