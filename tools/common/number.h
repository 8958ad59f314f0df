/* Numbers as users type them. */
#ifndef FUW_COMMON_NUMBER_H
#define FUW_COMMON_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* False unless the text is decimal digits alone, for a number from lowest to highest. */
bool parse_number(const char *text, uint64_t lowest, uint64_t highest, uint64_t *number);

#endif
