/* A run of bytes, and what names need beyond the cursor that reads CFI. */
#ifndef FUW_SYMBOLS_BYTES_H
#define FUW_SYMBOLS_BYTES_H

#include "core/cfi/cursor.h"

#include <string.h>

struct bytes {
	const uint8_t *data;
	size_t size;
};

static inline struct bytes fuw_bytes_from(struct bytes bytes, uint64_t offset)
{
	return offset < bytes.size ? (struct bytes){bytes.data + offset, bytes.size - offset} : (struct bytes){0};
}

static inline struct bytes fuw_bytes_up_to(struct bytes bytes, uint64_t size)
{
	return (struct bytes){bytes.data, size < bytes.size ? size : bytes.size};
}

/* NULL unless a whole string lies there. */
static inline const char *fuw_string_at(struct bytes strings, uint64_t offset)
{
	return offset < strings.size && memchr(strings.data + offset, 0, strings.size - offset)
		       ? (const char *)strings.data + offset
		       : NULL;
}

static inline struct cursor cursor_at(struct bytes bytes, uint64_t offset)
{
	/* Not even 0 may be added to NULL. */
	return cursor_in(&(struct section){.data = bytes.data ? bytes.data : (const uint8_t *)"", .size = bytes.size},
			 offset);
}

/* An address or an offset, whose size the unit sets. */
static inline uint64_t cursor_word(struct cursor *cursor, size_t size)
{
	return size == 8 ? cursor_unsigned(cursor, 8) : size == 4 ? cursor_unsigned(cursor, 4) : cursor_fail(cursor);
}

/* Steps over a unit that starts with its length, and gives a cursor on the rest of it. */
static inline struct cursor cursor_unit(struct cursor *cursor, uint8_t *offset_size)
{
	const uint64_t length = cursor_unsigned(cursor, 4);

	*offset_size = length == UINT32_MAX ? 8 : 4;
	return cursor_take(cursor, length == UINT32_MAX ? cursor_unsigned(cursor, 8) : length);
}

static inline const char *cursor_string(struct cursor *cursor)
{
	const char *text = fuw_string_at((struct bytes){cursor->at, cursor_left(cursor)}, 0);

	if (!text) {
		cursor_fail(cursor);
		return "";
	}
	cursor->at += strlen(text) + 1;
	return text;
}

#endif
