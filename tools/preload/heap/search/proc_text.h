/* Reads a file of /proc by lines, without stdio. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_PROC_TEXT_H
#define FUW_PRELOAD_HEAP_SEARCH_PROC_TEXT_H

#include "core/arch/syscall.h"

#include <stdbool.h>
#include <string.h>

struct proc_text {
	int64_t fd;
	int64_t at, size; /* the size is negative after an error */
	char line[160];	  /* the start of the last one */
	char bytes[8192];
};

static inline void proc_text_begin(struct proc_text *text, int64_t fd)
{
	text->fd = fd;
	text->at = text->size = 0;
}

/* False at the end. */
static inline bool proc_text_next_line(struct proc_text *text)
{
	for (size_t length = 0;;) {
		if (text->at >= text->size) {
			text->at = 0;
			text->size = RAW_SYSCALL(SYS_read, text->fd, text->bytes, sizeof text->bytes);
			if (text->size <= 0)
				return false;
		}

		const char character = text->bytes[text->at++];

		text->line[length] = '\0';
		if (character == '\n')
			return true;
		if (length < sizeof text->line - 1)
			text->line[length++] = character;
	}
}

/* Skips spaces, and moves past the number and the character that ends it. */
static inline uint64_t take_hexadecimal(const char **text)
{
	static const char digits[] = "0123456789abcdef";
	uint64_t number = 0;

	*text += strspn(*text, " ");
	for (const char *digit; **text && (digit = strchr(digits, *(*text)++));)
		number = number << 4 | (uint64_t)(digit - digits);
	return number;
}

#endif
