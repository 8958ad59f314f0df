/* This process's memory, as the kernel describes it. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_PAGES_H
#define FUW_PRELOAD_HEAP_SEARCH_PAGES_H

#include "preload/heap/trace/arenas.h"

enum mapping_kind {
	MAPPING_OTHER, /* not writable, a shared file or device, or ours */
	MAPPING_GUARD, /* no access */
	MAPPING_DATA,  /* may hold the program's pointers */
	MAPPING_BREAK, /* grown by brk() */
	MAPPING_MAIN_STACK
};

struct mapping {
	struct range range;
	enum mapping_kind kind;
};

struct pages;

/* NULL when there is no memory. */
struct pages *pages_open(void);

/* False when a read of /proc failed meanwhile. */
bool pages_close(struct pages *pages);

/* In the order of their addresses. False after the last. */
bool pages_next_mapping(struct pages *pages, struct mapping *mapping);

/* Quick for the same page as last time. */
bool pages_can_read(struct pages *pages, uint64_t address);

/* Takes from `rest` its next part, within one page, that was ever written and can be read. False after the last. */
bool pages_next_used(struct pages *pages, struct range *rest, struct range *part);

#endif
