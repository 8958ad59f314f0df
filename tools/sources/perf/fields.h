/* Reads the fields of a perf record, within its bounds. After a read beyond them, all reads give zero. */
#ifndef FUW_SOURCES_PERF_FIELDS_H
#define FUW_SOURCES_PERF_FIELDS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct fields {
	const uint8_t *at;
	size_t left;
	bool is_overrun;
};

/* Passes over count items, and gives where they start. */
static inline const uint8_t *fields_skip(struct fields *fields, uint64_t count, size_t size)
{
	const uint8_t *start = fields->at;

	if (count > fields->left / size) {
		*fields = (struct fields){start, 0, true};
		return start;
	}
	fields->at += count * size;
	fields->left -= count * size;
	return start;
}

static inline void fields_copy(struct fields *fields, void *value, size_t size)
{
	const uint8_t *start = fields_skip(fields, 1, size);

	if (fields->is_overrun)
		memset(value, 0, size);
	else
		memcpy(value, start, size);
}

static inline uint64_t fields_u64(struct fields *fields)
{
	uint64_t value;

	fields_copy(fields, &value, sizeof value);
	return value;
}

static inline uint32_t fields_u32(struct fields *fields)
{
	uint32_t value;

	fields_copy(fields, &value, sizeof value);
	return value;
}

/* A string that ends within the fields. It is the last of them. */
static inline const char *fields_text(struct fields *fields)
{
	fields->is_overrun |= !memchr(fields->at, '\0', fields->left);
	return fields->is_overrun ? "" : (const char *)fields->at;
}

#endif
