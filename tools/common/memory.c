#include "common/memory.h"

#include "common/message.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Noreturn void out_of_memory(void)
{
	message("out of memory; free some, or raise the limit (ulimit -v)");
	/* exit() would flush the text buffer that may be the cause. */
	fflush(stdout);
	quick_exit(EXIT_FAILURE);
}

static void *or_exit(void *block)
{
	if (!block)
		out_of_memory();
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

static ssize_t append_text(void *arg, const char *bytes, size_t size)
{
	struct text_buffer *buffer = arg;

	buffer->text = reserve(buffer->text, &buffer->capacity, buffer->size + size + 1, 1);
	memcpy(buffer->text + buffer->size, bytes, size);
	buffer->size += size;
	buffer->text[buffer->size] = '\0';
	return (ssize_t)size;
}

/* glibc's open_memstream() drops text without a word when it cannot grow. */
FILE *text_buffer_open(struct text_buffer *buffer)
{
	*buffer = (struct text_buffer){0};
	append_text(buffer, "", 0);
	return buffer->stream = or_exit(fopencookie(buffer, "w", (cookie_io_functions_t){.write = append_text}));
}

char *text_buffer_close(struct text_buffer *buffer)
{
	const bool complete = !ferror(buffer->stream);

	return or_exit(fclose(buffer->stream) == 0 && complete ? buffer->text : NULL);
}
