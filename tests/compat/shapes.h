/* Stacks of many kinds. */
#ifndef COMPAT_SHAPES_H
#define COMPAT_SHAPES_H

#include <ucontext.h>

typedef void visitor(void);

/* Calls visit below that many frames of several kinds, each with its own values in the callee-saved registers. */
void descend(int depth, visitor *visit);

/* The same, with a signal handler's frame innermost. interrupted_context is set while that runs. */
void descend_and_raise(int depth, visitor *visit);
extern ucontext_t *interrupted_context;

#endif
