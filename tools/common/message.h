/* Errors and warnings. Each names the file, the cause and the way out. */
#ifndef FUW_COMMON_MESSAGE_H
#define FUW_COMMON_MESSAGE_H

/* Prints one line, "fastunwind: ...", to standard error. Control characters in it are made harmless. */
void message(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
