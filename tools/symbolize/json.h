/* The objects of fastunwind-symbolize(5), one on each line. */
#ifndef FUW_SYMBOLIZE_JSON_H
#define FUW_SYMBOLIZE_JSON_H

#include "symbolize/print.h"

void print_json_stack(const struct printer *printer, const struct stack *stack);
void print_json_address(const struct printer *printer, const struct stack_frame *frame);

/* A line of the input, without its ending, as an object of type "text" or "error". */
void print_json_line(const struct printer *printer, const char *type, const char *line, size_t length);

/* For a command's own object: each writes a comma and one member. text may be NULL. */
void add_json_text(FILE *stream, const char *key, const char *text);
void add_json_crash(FILE *stream, const struct stack_heading *heading);

#endif
