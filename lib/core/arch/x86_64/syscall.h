#ifndef FUW_CORE_ARCH_X86_64_SYSCALL_H
#define FUW_CORE_ARCH_X86_64_SYSCALL_H

#include <stdint.h>

static inline int64_t raw_syscall(int64_t number, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f)
{
	register int64_t r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

#endif
