/* A growing run of bytes, for formats made of ULEB128 numbers and counted strings. A zeroed one is empty. */
#ifndef FUW_RECORDING_BYTES_H
#define FUW_RECORDING_BYTES_H

#include "common/memory.h"

#include <stdint.h>
#include <string.h>

struct byte_buffer {
	uint8_t *at;
	size_t count, capacity;
};

static inline void put_number(struct byte_buffer *bytes, uint64_t number)
{
	bytes->at = reserve(bytes->at, &bytes->capacity, bytes->count + 10, 1);
	for (; number >= 0x80; number >>= 7)
		bytes->at[bytes->count++] = (uint8_t)(number | 0x80);
	bytes->at[bytes->count++] = (uint8_t)number;
}

static inline void put_counted(struct byte_buffer *bytes, const void *data, size_t size)
{
	put_number(bytes, size);
	bytes->at = reserve(bytes->at, &bytes->capacity, bytes->count + size, 1);
	if (size)
		memcpy(bytes->at + bytes->count, data, size);
	bytes->count += size;
}

#endif
