/* XXH3-64, compiled into the library once so that it needs only libc. Signal-safe. */
#ifndef FUW_CORE_BASE_HASH_H
#define FUW_CORE_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t fuw_hash(const void *data, size_t size, uint64_t seed);

#endif
