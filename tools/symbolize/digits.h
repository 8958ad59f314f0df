/* Numbers in text that need not end with a null byte. Unlike strtoull(3): no signs, spaces or overflow. */
#ifndef FUW_SYMBOLIZE_DIGITS_H
#define FUW_SYMBOLIZE_DIGITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All of the text must be the number. In base 16 it may start with 0x, and letters may be in either case. */
bool parse_digits(const char *text, size_t length, unsigned base, uint64_t *number);

#endif
