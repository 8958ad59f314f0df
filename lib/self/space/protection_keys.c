#include "self/space/protection_keys.h"

#ifdef __x86_64__
#include <cpuid.h>

_Atomic uint8_t fuw_key_support;

/* Once, because a virtual machine takes microseconds to answer. */
enum key_support fuw_find_key_support(void)
{
	unsigned int eax, ebx, ecx, edx;
	const enum key_support support =
		__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && ecx & bit_OSPKE ? KEYS_PRESENT : KEYS_ABSENT;

	atomic_store_explicit(&fuw_key_support, (uint8_t)support, memory_order_relaxed);
	return support;
}
#endif
