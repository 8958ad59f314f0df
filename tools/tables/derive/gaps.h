/* The executable bytes of a file that no FDE covers. */
#ifndef FUW_TABLES_DERIVE_GAPS_H
#define FUW_TABLES_DERIVE_GAPS_H

#include "tables/derive/derive.h"

/* Gives them sorted and disjoint, in an array to free. Together they are never larger than the file. */
struct section *find_gaps(const struct image *file, const struct code_range *covered, size_t covered_count,
			  size_t *gap_count);

/* The section headers, if the file holds them. */
const Elf64_Shdr *section_headers(const struct image *file, size_t *count);

/* At most size bytes from that address; fewer where the segment ends. */
struct section bytes_up_to(const struct image *file, uint64_t address, uint64_t size);

/* offset is at most bytes.size. */
static inline struct section bytes_after(struct section bytes, size_t offset)
{
	return offset ? (struct section){bytes.data + offset, bytes.size - offset, bytes.address + offset} : bytes;
}

#endif
