/*
 * The kernel tells where a waiting thread's sp is, but not its frame pointer. In a function whose frame has a fixed
 * size, the code says how far apart the two are.
 */
#ifndef FUW_TARGET_FRAME_SIZE_H
#define FUW_TARGET_FRAME_SIZE_H

#include <stddef.h>
#include <stdint.h>

enum { FRAME_SIZE_UNKNOWN = INT32_MAX };

/* rbp less rsp, for x86-64 code from a function's start up to and including a call or system call. */
uint32_t measure_frame_up_to(const uint8_t *code, size_t size);

#endif
