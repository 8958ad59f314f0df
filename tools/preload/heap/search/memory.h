/* The memory of the process that is searched, be it this one or another. Nothing here calls an allocator. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_MEMORY_H
#define FUW_PRELOAD_HEAP_SEARCH_MEMORY_H

#include "preload/heap/figures.h"
#include "preload/heap/store/range.h"
#include "preload/heap/store/sparse.h"

#include <sys/types.h>

struct memory_view;

/* A thread of another process, or 0 for this process and about that many pages. NULL when there is no memory. */
struct memory_view *memory_open(pid_t thread, uint64_t page_count);

/* Gives SEARCH_DONE, or the first thing that has failed since it was opened. */
enum search_state memory_close(struct memory_view *memory);
void memory_fail(struct memory_view *memory, enum search_state reason);
bool memory_has_failed(const struct memory_view *memory);

/* Zeroed room for the search itself, which lasts until the close. NULL after a failure. */
void *memory_scratch(struct memory_view *memory, size_t size);

/* Gives the array, perhaps moved, with room for one item more than `count`. NULL after a failure. */
void *memory_grow(struct memory_view *memory, void *array, size_t count, size_t item_size);

/* The latest of the chunks that hold this process's scratch room; NULL for another process. */
const struct own_chunk *memory_last_chunk(const struct memory_view *memory);

/* Opens a name such as "/maps" in the process's /proc. Gives a descriptor to close, or a negative errno value. */
int64_t memory_open_file(const struct memory_view *memory, const char *name);

/* Fails if this result of a call on such a file is negative. */
void memory_require(struct memory_view *memory, int64_t result);

bool memory_read(struct memory_view *memory, uint64_t address, void *copy, size_t size);

/* One of the tracer's own structures, until the close. NULL after a failure. */
const void *memory_keep(struct memory_view *memory, uint64_t address, size_t size);

/* Visits the addresses of the leaves, in the order of their keys. */
typedef void leaf_visitor(void *arg, uint64_t key, uint64_t address);
void memory_visit(struct memory_view *memory, const struct sparse *root, leaf_visitor *visit, void *arg);

/* Which pages to leave out, beside those that were never used. */
enum page_filter {
	PAGES_USED = 0,
	PAGES_NOT_FILES = 1,	 /* those that are still as a file has them */
	PAGES_NOT_INHERITED = 2, /* those that a fork has left shared with another process */
	PAGES_CACHED_TOO = 4,	 /* of shared memory: keep those that were written by another way than this mapping */
	PAGES_ALL = 8		 /* do not ask the kernel */
};

bool memory_knows_pages(const struct memory_view *memory);
bool memory_page_passes(struct memory_view *memory, uint64_t address, uint32_t filter);

/*
 * Takes from `rest` its next part that lies in one page, passes the filter and can be read. Gives its bytes, which last
 * until the next call, or NULL after the last.
 */
const char *memory_next_part(struct memory_view *memory, struct address_range *rest, uint32_t filter,
			     struct address_range *part);

#endif
