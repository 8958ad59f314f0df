/* The name of the function that holds an address, from its module's symbol tables. Signal-safe. */
#ifndef FUW_COMPAT_FUNCTION_NAME_H
#define FUW_COMPAT_FUNCTION_NAME_H

#include "self/space/private.h"

/* Set text and size, and zero the rest. */
struct function_name {
	char *text;
	size_t size;
	uint64_t start;
	bool is_cut;
};

/* Reads the module's file too, for the names that are not exported. */
bool fuw_compat_function_name(const struct loaded_image *module, uint64_t address, struct function_name *name);

#endif
