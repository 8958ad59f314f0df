/* The functions of allocators that we know, and what each does with its arguments. */
#ifndef FUW_PRELOAD_HEAP_TRACE_SHAPES_H
#define FUW_PRELOAD_HEAP_TRACE_SHAPES_H

#include "preload/heap/trace/allocator.h"

enum effect {
	EFFECT_ALLOCATE,
	EFFECT_ALLOCATE_INTO, /* through the first argument, with 0 for success */
	EFFECT_COPY_STRING,
	EFFECT_NEW,
	EFFECT_MOVE, /* the first argument; a size of 0 may free it */
	EFFECT_MOVE_OR_FREE,
	EFFECT_MOVE_THROUGH, /* what the first argument points to, with 0 for success */
	EFFECT_RESIZE,	     /* the first argument, in place, and gives its size */
	EFFECT_FREE,
	EFFECT_MEASURE,
	EFFECT_END,    /* of the process; daemon() ends it without a call that we could replace */
	EFFECT_UNKNOWN /* it leads to blocks that we cannot follow */
};

struct call_shape {
	const char *names; /* with a space after each */
	enum effect effect;
	uint8_t size, count;   /* the arguments whose product is the size, from 1; 0 for none */
	bool is_glibc_wrapper; /* there it calls another of the family, which is traced */
};

/* The last has no names. */
extern const struct call_shape shapes[] __attribute__((visibility("hidden")));

/* What one of our stubs stands for. */
struct diversion {
	_Atomic uint64_t function;
	const struct call_shape *shape;
	enum allocator_kind kind;
};

/* By the stub's number. */
extern struct diversion diversions[] __attribute__((visibility("hidden")));

#endif
