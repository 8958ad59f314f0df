#include "common/number.h"

#include <errno.h>
#include <stdlib.h>

bool parse_number(const char *text, uint64_t lowest, uint64_t highest, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, 10);
	return *text >= '0' && *text <= '9' && !*end && !errno && *number >= lowest && *number <= highest;
}
