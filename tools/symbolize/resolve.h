/* From a frame of a stack to its functions, for the text and the JSON printer. */
#ifndef FUW_SYMBOLIZE_RESOLVE_H
#define FUW_SYMBOLIZE_RESOLVE_H

#include "symbolize/stack.h"

#include <fastunwind-symbols.h>

/* Gives a chain for fuw_symbol_free(), or NULL. Then `plain` holds all that the frame itself tells. */
struct fuw_symbol *resolve_frame(struct fuw_symbolizer *symbolizer, const struct stack_frame *frame,
				 struct fuw_symbol *plain);

#endif
