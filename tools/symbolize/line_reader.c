#include "symbolize/line_reader.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

static void hand_over(struct line_reader *reader, bool is_ended)
{
	reader->take(reader->arg, reader->pending, reader->length, reader->is_in_long_line || !is_ended);
	reader->is_in_long_line = !is_ended;
	reader->length = 0;
}

void line_reader_feed(struct line_reader *reader, const char *data, size_t size)
{
	while (size) {
		const size_t room = LINE_LIMIT - reader->length, most = size < room ? size : room;
		const char *newline = memchr(data, '\n', most);
		const size_t length = newline ? (size_t)(newline + 1 - data) : most;

		reader->pending = reserve(reader->pending, &reader->capacity, reader->length + length, 1);
		memcpy(reader->pending + reader->length, data, length);
		reader->length += length;
		if (newline || reader->length == LINE_LIMIT)
			hand_over(reader, newline != NULL);
		data += length;
		size -= length;
	}
}

void line_reader_finish(struct line_reader *reader)
{
	if (reader->length)
		hand_over(reader, true);
	free(reader->pending);
}
