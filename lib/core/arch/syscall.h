/* System calls without libc: hosts replace libc's wrappers, and those set errno. A failure is a negative errno. */
#ifndef FUW_CORE_ARCH_SYSCALL_H
#define FUW_CORE_ARCH_SYSCALL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
#include "core/arch/x86_64/syscall.h"
#elif defined(__aarch64__)
#include "core/arch/aarch64/syscall.h"
#else
#error "libfastunwind runs on x86-64 and AArch64"
#endif

/* Takes one to six integers or pointers after the number. */
#define RAW_SYSCALL(...) RAW_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define RAW_SYSCALL_PADDED(number, a, b, c, d, e, f, ...) \
	raw_syscall(number, (int64_t)(a), (int64_t)(b), (int64_t)(c), (int64_t)(d), (int64_t)(e), (int64_t)(f))

/* Zeroed memory that costs nothing until touched, or NULL. */
static inline void *raw_map(size_t size)
{
	const int64_t address = RAW_SYSCALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return address <= 0 ? NULL : (void *)address;
}

static inline void raw_unmap(void *address, size_t size)
{
	RAW_SYSCALL(SYS_munmap, address, size);
}

#endif
