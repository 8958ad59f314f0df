/* The mappings of the process that is searched. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_MAPPINGS_H
#define FUW_PRELOAD_HEAP_SEARCH_MAPPINGS_H

#include "preload/heap/search/memory.h"

enum mapping_kind {
	MAPPING_OTHER, /* a device's, the kernel's, or shared with the fastunwind command */
	MAPPING_ANONYMOUS,
	MAPPING_PRIVATE_FILE,
	MAPPING_SHARED,
	MAPPING_BREAK /* grown by brk() */
};

struct listed_mapping {
	struct address_range range;
	enum mapping_kind kind;
	bool is_readable, is_writable;
};

/* In the order of their addresses, in scratch room. */
struct listed_mappings {
	struct listed_mapping *at;
	size_t count;
};

struct listed_mappings mappings_list(struct memory_view *memory);

#endif
