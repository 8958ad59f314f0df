/* Writing names and paths, which may hold any bytes, so that they stay text. */
#ifndef FUW_COMMON_TEXT_H
#define FUW_COMMON_TEXT_H

#include <stdbool.h>
#include <stdio.h>

/* For terminals and logs: control characters and bytes that are not UTF-8 become \xNN. */
void print_text(FILE *stream, const char *text);

/* A quoted JSON string that is also safe inside an HTML script element. NULL becomes null. */
void print_json_string(FILE *stream, const char *text);

/* One word of a shell command, quoted if it needs that. */
void print_shell_word(FILE *stream, const char *word);

/* True on a terminal, unless NO_COLOR is set or the terminal is dumb. */
bool wants_colour(FILE *stream);

#endif
