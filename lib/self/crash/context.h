/* What the kernel leaves on the stack for a signal handler. */
#ifndef FUW_SELF_CRASH_CONTEXT_H
#define FUW_SELF_CRASH_CONTEXT_H

#include <signal.h>
#include <stdint.h>
#include <ucontext.h>

/* One arrival of a signal. */
struct delivery {
	const siginfo_t *info;
	const ucontext_t *context;
};

enum access { ACCESS_UNKNOWN, ACCESS_READ, ACCESS_WRITE };

#if defined(__x86_64__)

/* The kernel's ucontext is shorter than the C library's. */
enum { KERNEL_UCONTEXT_SIZE = 304 };

/* sp is that of the trampoline's frame. */
static inline struct delivery delivery_at(uintptr_t sp)
{
	return (struct delivery){(const siginfo_t *)(sp + KERNEL_UCONTEXT_SIZE), (const ucontext_t *)sp};
}

static inline enum access faulting_access(const ucontext_t *context)
{
	enum { PAGE_FAULT = 14, ERROR_IS_WRITE = 2 };

	if (context->uc_mcontext.gregs[REG_TRAPNO] != PAGE_FAULT)
		return ACCESS_UNKNOWN;
	return context->uc_mcontext.gregs[REG_ERR] & ERROR_IS_WRITE ? ACCESS_WRITE : ACCESS_READ;
}

#else

static inline struct delivery delivery_at(uintptr_t sp)
{
	return (struct delivery){(const siginfo_t *)sp, (const ucontext_t *)(sp + sizeof(siginfo_t))};
}

/* The exception syndrome is one of the records after the registers. */
static inline enum access faulting_access(const ucontext_t *context)
{
	enum { SYNDROME_MAGIC = 0x45535201, CLASS_SHIFT = 26, CLASS_MASK = 63, DATA_ABORT = 0x24, IS_WRITE = 1 << 6 };
	const uint8_t *records = (const uint8_t *)context->uc_mcontext.__reserved;
	struct {
		uint32_t magic, size;
		uint64_t value;
	} record;

	for (size_t at = 0; at <= sizeof context->uc_mcontext.__reserved - sizeof record; at += record.size) {
		__builtin_memcpy(&record, records + at, sizeof record);
		if (record.magic == SYNDROME_MAGIC && (record.value >> CLASS_SHIFT & CLASS_MASK) == DATA_ABORT)
			return record.value & IS_WRITE ? ACCESS_WRITE : ACCESS_READ;
		if (!record.size)
			break;
	}
	return ACCESS_UNKNOWN;
}

#endif
#endif
