/* What a process's own memory says of a mapped file: its ELF headers, its bias, and at need the file itself. */
#ifndef FUW_TARGET_LAYOUT_H
#define FUW_TARGET_LAYOUT_H

#include "core/image/image.h"
#include "target/mappings.h"

enum { LAYOUT_SEGMENTS = 64 };

struct layout {
	const struct mapping_list *mappings;
	const struct mapping *mapping; /* one of the list, with a path */
	fuw_memory_reader *read;
	void *read_arg;

	/* Results. Memory may show any part of them. */
	bool is_other_data; /* the file does not start like a module */
	bool has_header;
	Elf64_Ehdr header;
	struct image image; /* the segments alone */
	struct identity build_id;
	Elf64_Phdr segments[LAYOUT_SEGMENTS];
};

/* Once the first four fields of a zeroed one are set. */
void layout_read(struct layout *layout);

/* The bias at which the loader has put these segments, if the mapping is one of its work. */
bool layout_bias(const struct mapping_list *mappings, const struct mapping *mapping, const struct image *image,
		 uint64_t *bias);

/*
 * For a module whose headers memory does not show: false if that file cannot be the one that was loaded, since its
 * segments fit none of the mappings, or its dynamic section is another.
 */
bool layout_allows_file(const struct layout *layout, const struct image *file);

/* Puts the file together from memory, in an anonymous mapping. NULL if some of it is not to be had. */
void *layout_rebuild_file(const struct layout *layout, size_t *size);

#endif
