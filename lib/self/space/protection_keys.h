/*
 * On x86-64 a protection key can forbid reading what is mapped: code that is execute-only, and in a signal handler
 * every page that has a key at all. A walk lends itself the right to read, never to write. The kernel gives a handler
 * that interrupts it rights of its own. Signal-safe.
 */
#ifndef FUW_SELF_SPACE_PROTECTION_KEYS_H
#define FUW_SELF_SPACE_PROTECTION_KEYS_H

#include "core/base/compiler.h"

#ifdef __x86_64__
#include <stdatomic.h>

enum key_support { KEYS_UNKNOWN, KEYS_ABSENT, KEYS_PRESENT };
extern HIDDEN _Atomic uint8_t fuw_key_support;
enum key_support fuw_find_key_support(void);

/* Each key has two bits in PKRU: the lower forbids all access, and the higher forbids writing. */
#define KEYS_FORBID_ACCESS UINT32_C(0x55555555)

static inline void write_key_rights(uint32_t rights)
{
	__asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
}

/* Gives what restore_key_rights() needs. */
static inline uint32_t allow_reading_all_keys(void)
{
	const uint8_t support = atomic_load_explicit(&fuw_key_support, memory_order_relaxed);
	uint32_t rights;

	if ((LIKELY(support) ? support : fuw_find_key_support()) == KEYS_ABSENT)
		return 0;
	__asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
	if (rights & KEYS_FORBID_ACCESS)
		write_key_rights((rights | (rights & KEYS_FORBID_ACCESS) << 1) & ~KEYS_FORBID_ACCESS);
	return rights;
}

static inline void restore_key_rights(uint32_t rights)
{
	if (rights & KEYS_FORBID_ACCESS)
		write_key_rights(rights);
}
#else
static inline uint32_t allow_reading_all_keys(void)
{
	return 0;
}

static inline void restore_key_rights(uint32_t rights)
{
	(void)rights;
}
#endif

#endif
