/* The rule for the public structs that start with their size. */
#ifndef FUW_CORE_BASE_SIZED_H
#define FUW_CORE_BASE_SIZED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A later version's struct is understood as long as it asks for nothing new. */
static inline bool struct_is_understood(const void *given, size_t given_size, size_t our_size)
{
	enum { LARGEST_STRUCT = 4096 };

	if (given_size < our_size || given_size > LARGEST_STRUCT)
		return false;
	for (size_t i = our_size; i < given_size; i++)
		if (((const uint8_t *)given)[i])
			return false;
	return true;
}

#endif
