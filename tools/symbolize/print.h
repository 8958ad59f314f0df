/* Resolves stacks and prints them, as text or as in fastunwind-symbolize(5). */
#ifndef FUW_SYMBOLIZE_PRINT_H
#define FUW_SYMBOLIZE_PRINT_H

#include "symbolize/stack.h"

#include <fastunwind-symbols.h>
#include <stdio.h>

struct printer {
	FILE *stream;
	struct fuw_symbolizer *symbolizer;
	bool json;   /* one object on one line for each stack */
	bool colour; /* take it from wants_colour() */
	bool crlf;
	bool short_names; /* in text, as fuw_shorten_name() makes them */
};

/* A symbolizer whose warnings go through message(). config may be NULL. Ends the program when out of memory. */
struct fuw_symbolizer *open_symbolizer(const struct fuw_symbolizer_config *config);

/* The heading, the frames with their inlined calls, and why the walk stopped early. Text has recursion folded. */
void print_stack(const struct printer *printer, const struct stack *stack);

/* The frames alone, as a JSON array, for a command that has a JSON object of its own. */
void print_json_frames(const struct printer *printer, const struct stack *stack);

/* One frame as text, a line for each inlined call. The label starts the first line; the others are indented. */
void print_frame(const struct printer *printer, const char *label, const struct stack_frame *frame);

#endif
