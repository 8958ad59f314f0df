/* Reads a line of backtrace_symbols(3): PATH(NAME+0xDISTANCE)[0xADDRESS], where the name or the brackets may be empty.
 */
#ifndef FUW_SYMBOLIZE_GLIBC_LINE_H
#define FUW_SYMBOLIZE_GLIBC_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct glibc_line {
	size_t head_length; /* a logger's prefix and the path, which only the file system can tell apart */
	const char *name;
	size_t name_length;
	uint64_t distance; /* the address itself when the line gives none */
	uint64_t address;
};

bool glibc_line_parse(const char *line, size_t length, struct glibc_line *parsed);

/* The path that ends the head, for free(), and the length of what precedes it. NULL when nothing looks like one. */
char *glibc_line_path(const char *head, size_t length, const char *sysroot, size_t *prefix_length);

#endif
