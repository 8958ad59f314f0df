/* Cuts input that comes in pieces of any size into lines. */
#ifndef FUW_SYMBOLIZE_LINE_READER_H
#define FUW_SYMBOLIZE_LINE_READER_H

#include <stdbool.h>
#include <stddef.h>

enum { LINE_LIMIT = 1 << 20 };

/* Set the first two, and zero the rest. */
struct line_reader {
	/* The line has its ending. One that is over the limit comes in several parts. */
	void (*take)(void *arg, const char *line, size_t length, bool is_part);
	void *arg;
	char *pending;
	size_t length, capacity;
	bool is_in_long_line;
};

void line_reader_feed(struct line_reader *reader, const char *data, size_t size);

/* Hands over a last line that has no ending, and frees the reader's memory. */
void line_reader_finish(struct line_reader *reader);

#endif
