/* The one way that CFI bytes are read. A read past the end gives zero and marks the cursor as failed for good. */
#ifndef FUW_CORE_CFI_CURSOR_H
#define FUW_CORE_CFI_CURSOR_H

#include "core/cfi/cfi.h"

/* Without optimisation every inlined copy would get stack slots of its own. */
#ifdef __OPTIMIZE__
#define HOT_INLINE static inline __attribute__((always_inline))
#else
#define HOT_INLINE static inline
#endif

struct cursor {
	const uint8_t *at, *end;
	bool failed;
};

/* Assemblers may pad a LEB128 number beyond the ten bytes that 64 bits need. */
enum { LEB_BYTES_MAX = 16 };

static inline struct cursor cursor_in(const struct section *section, uint64_t offset)
{
	if (offset >= section->size)
		return (struct cursor){section->data, section->data, true};
	return (struct cursor){section->data + offset, section->data + section->size, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline uint64_t cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
	return 0;
}

/* Steps over the next bytes, and gives a cursor on them alone. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	if (size > cursor_left(cursor)) {
		cursor_fail(cursor);
		return *cursor;
	}

	const uint8_t *start = cursor->at;

	cursor->at += size;
	return (struct cursor){start, cursor->at, cursor->failed};
}

/* size is a constant of at most 8. Both machines are little-endian. */
HOT_INLINE uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;

	if (size > cursor_left(cursor))
		return cursor_fail(cursor);
	__builtin_memcpy(&value, cursor->at, size);
	cursor->at += size;
	return value;
}

static inline uint64_t sign_extended(uint64_t value, unsigned bits)
{
	const uint64_t sign = (uint64_t)1 << (bits - 1);

	return (value ^ sign) - sign;
}

/* Signed values are given in two's complement, so that arithmetic on hostile ones cannot overflow. */
HOT_INLINE uint64_t cursor_signed(struct cursor *cursor, size_t size)
{
	return sign_extended(cursor_unsigned(cursor, size), 8 * (unsigned)size);
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
	return (uint8_t)cursor_unsigned(cursor, 1);
}

static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned bits = 0; bits < 7 * LEB_BYTES_MAX; bits += 7) {
		const uint8_t byte = cursor_byte(cursor);

		if (bits < 64)
			value |= (uint64_t)(byte & 0x7f) << bits;
		if (!(byte & 0x80))
			return is_signed && bits + 7 < 64 ? sign_extended(value, bits + 7) : value;
	}
	return cursor_fail(cursor);
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
	return cursor_leb(cursor, false);
}

static inline uint64_t cursor_sleb(struct cursor *cursor)
{
	return cursor_leb(cursor, true);
}

/* Bytes that follow their own length. */
static inline struct cursor cursor_block(struct cursor *cursor)
{
	const uint64_t size = cursor_uleb(cursor);

	return cursor_take(cursor, size);
}

static inline bool fits_int32(uint64_t value)
{
	return value + 0x80000000U <= UINT32_MAX;
}

#endif
