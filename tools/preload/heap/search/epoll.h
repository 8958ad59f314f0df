/* A server may keep the only pointer to a connection in the kernel, as the data of an epoll event. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_EPOLL_H
#define FUW_PRELOAD_HEAP_SEARCH_EPOLL_H

#include "preload/heap/search/graph.h"

void epoll_add_roots(struct graph *graph, struct memory_view *memory);

#endif
