/* The mappings of a process at one time. A zeroed list is empty. */
#ifndef FUW_TARGET_MAPPINGS_H
#define FUW_TARGET_MAPPINGS_H

#include "target/target.h"

struct mapping_list {
	struct mapping *at; /* sorted and disjoint; a path is NULL unless a file or the vDSO is mapped */
	size_t count, capacity;
};

/* The position of the first mapping that ends after the address, or the count. */
size_t mappings_after(const struct mapping_list *list, uint64_t address);

/* NULL if there is none. */
struct mapping *mappings_find(const struct mapping_list *list, uint64_t address);

/* Takes a range out, and puts the mapping in its place unless that is NULL. */
void mappings_replace(struct mapping_list *list, uint64_t start, uint64_t end, const struct mapping *mapping);

/* Equal paths are one pointer. */
static inline bool map_same_file(const struct mapping *one, const struct mapping *other)
{
	return one->path && one->path == other->path && one->inode == other->inode;
}

#endif
