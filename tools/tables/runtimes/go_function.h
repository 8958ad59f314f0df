/* One of Go's functions, on its way to rows. Private to this folder. */
#ifndef FUW_TABLES_RUNTIMES_GO_FUNCTION_H
#define FUW_TABLES_RUNTIMES_GO_FUNCTION_H

#include "symbols/go_table.h"
#include "tables/derive/rows.h"

/* Each thread has a stack of its own for the scheduler and for C, which Go calls g0, besides the goroutines' stacks. */
enum go_role {
	GO_ORDINARY,
	GO_FIRST,	  /* the first frame of a thread */
	GO_PLANTED,	  /* a goroutine's first function returns here */
	GO_LEAVES,	  /* moves to the thread's stack for good */
	GO_VISITS,	  /* moves to the thread's stack, and comes back */
	GO_CALLS_C,	  /* the same, but the goroutine's stack may be moved meanwhile */
	GO_CALLED_FROM_C, /* moves to a goroutine's stack, and comes back */
	GO_INJECTED,	  /* a signal handler makes it look as if the interrupted code had called it */
	GO_SIGNAL_RETURN
};

struct go_subject {
	const struct go_table *table;
	struct go_function function;
	enum go_role role;
	struct section code;
	int32_t waiting_frame; /* the size of mstart0's frame, which waits on each thread's stack; 0 when unknown */
	struct row_writer *writer;
};

/* Larger sizes are damage. */
enum { GO_LARGEST_FRAME = 1 << 30 };

static inline bool go_size_is_sound(int32_t size)
{
	return size >= 0 && size < GO_LARGEST_FRAME;
}

/* For the roles whose rules depend on the frame's size. */
void add_go_x86_64_rows(const struct go_subject *subject);
void add_go_aarch64_rows(const struct go_subject *subject);

#endif
