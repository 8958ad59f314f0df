/* The live blocks and the pointers between them. The verdicts are those of valgrind's memcheck. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_GRAPH_H
#define FUW_PRELOAD_HEAP_SEARCH_GRAPH_H

#include "preload/heap/search/memory.h"
#include "preload/heap/store/inventory.h"

struct graph;

/* Of the blocks that are live now. No thread of the process may run while it is used. NULL after a failure. */
struct graph *graph_create(struct memory_view *memory, const struct inventory *inventory);

/* Words that the program can reach, such as registers. */
void graph_add_roots(struct graph *graph, const void *words, size_t size);

/* The block that holds the address, if one does, is in use: a thread runs on it. */
void graph_add_root_block(struct graph *graph, uint64_t address);

/* All in the range that is not a block, and that passes the enum page_filter. */
void graph_add_root_memory(struct graph *graph, struct address_range range, uint32_t filter);

/* After all roots. False if it has left out inherited pages that may matter: then add the memory again, and repeat. */
bool graph_follow_roots(struct graph *graph);

/* Adds each block of the process's own to the verdicts of its site, by the site's position among the records. */
void graph_judge(struct graph *graph, struct verdicts *by_site, uint32_t site_count);

#endif
