/* What operator new and operator delete share with the malloc family. */
#ifndef FUW_PRELOAD_HEAP_TRACE_MALLOC_H
#define FUW_PRELOAD_HEAP_TRACE_MALLOC_H

#include <stddef.h>
#include <stdint.h>

/* For a block whose contents are undefined. The process must be traced. */
void note_fresh_block(void *block, size_t size, uint32_t site);

/* Call it before the block is handed back, when no other thread can be given its address yet. */
void note_free(const void *block);

#endif
