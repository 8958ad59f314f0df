/*
 * Calls that would pass a preloaded library by: those of a library opened with RTLD_DEEPBIND or dlmopen(), those
 * through dlsym() on the allocator's own handle, and an allocator's own functions such as mallocx(). We cannot define
 * the last, because programs look for them to learn which allocator they have. So their definitions are made to name
 * our stubs.
 */
#ifndef FUW_PRELOAD_HEAP_TRACE_DIVERT_H
#define FUW_PRELOAD_HEAP_TRACE_DIVERT_H

#define STUB_COUNT 256
#define STUB_BYTES 16

#ifndef __ASSEMBLER__
/* From the constructor, once we have looked up all that we call ourselves. */
void divert_at_start(void);
#endif

#endif
