/* The live blocks and the pointers between them. The verdicts are those of valgrind's memcheck. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_GRAPH_H
#define FUW_PRELOAD_HEAP_SEARCH_GRAPH_H

#include "preload/heap/figures.h"
#include "preload/heap/search/pages.h"

struct graph;

/* Of the blocks that are live now. No other thread may run until it is freed. NULL when there is no memory. */
struct graph *graph_create(struct pages *pages);
void graph_free(struct graph *graph);

/* Words that the program can reach, such as registers. */
void graph_add_roots(struct graph *graph, const void *words, size_t size);

/* All in the range that is neither a block nor the allocator's. */
void graph_add_root_memory(struct graph *graph, struct range range);

/* Adds each block to the verdicts of its site, unless that is below first_site. */
void graph_judge(struct graph *graph, struct verdicts *by_site, uint32_t first_site);

#endif
