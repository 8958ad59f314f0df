/* getauxval() reads a copy in memory, and is signal-safe but for errno. */
#ifndef FUW_SELF_SPACE_AUXV_H
#define FUW_SELF_SPACE_AUXV_H

#include <errno.h>
#include <stdint.h>
#include <sys/auxv.h>

static inline uint64_t read_auxv(uint64_t type)
{
	const int saved_errno = errno;
	const uint64_t value = getauxval(type);

	errno = saved_errno;
	return value;
}

#endif
