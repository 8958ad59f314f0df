#include "common/memory.h"

#include "common/message.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void *or_exit(void *block)
{
	if (!block) {
		message("out of memory; free some, or raise the limit (ulimit -v)");
		exit(EXIT_FAILURE);
	}
	return block;
}

void *allocate(size_t count, size_t size)
{
	return or_exit(calloc(count ? count : 1, size ? size : 1));
}

void *reserve(void *array, size_t *capacity, size_t needed, size_t size)
{
	if (array && needed <= *capacity)
		return array;
	if (needed > SIZE_MAX / 4 / size)
		return or_exit(NULL);
	*capacity = needed > 2 * *capacity ? needed + 8 : 2 * *capacity + 8;
	return or_exit(realloc(array, *capacity * size));
}

char *format_string(const char *format, ...)
{
	char *text;
	va_list arguments;

	va_start(arguments, format);

	const int length = vasprintf(&text, format, arguments);

	va_end(arguments);
	return or_exit(length < 0 ? NULL : text);
}

FILE *text_buffer_open(struct text_buffer *buffer)
{
	return buffer->stream = or_exit(open_memstream(&buffer->text, &buffer->size));
}

char *text_buffer_close(struct text_buffer *buffer)
{
	const bool complete = !ferror(buffer->stream);

	return or_exit(fclose(buffer->stream) == 0 && complete ? buffer->text : NULL);
}
