/* Included by arch/host.h. */
#ifndef FUW_CORE_ARCH_AARCH64_HOST_H
#define FUW_CORE_ARCH_AARCH64_HOST_H

#include <sys/auxv.h>

/* Instructions are aligned to 4 bytes. */
#define HOST_SPARE_ADDRESS_BIT UINT64_C(2)

enum { HOST_REGISTER_COUNT = 32 };

/* GCC puts the frame record at the bottom of the frame. */
enum { HOST_SLOT_BITS = 7, HOST_FRAME_UNIT = 16 };

static inline const struct machine *host_machine(void)
{
	return &machine_aarch64;
}

static inline uint64_t host_thread_pointer(void)
{
	uint64_t pointer;

	__asm__("mrs %0, tpidr_el0" : "=r"(pointer));
	return pointer;
}

/* xpaclri, which is a no-op without pointer authentication. Bit 55 is clear, as in every user address. */
static inline uint64_t host_pc_mask(void)
{
	register uint64_t link __asm__("x30") = ~(UINT64_C(1) << 55);

	__asm__("hint 7" : "+r"(link));
	return link;
}

/* cntd x0, where the processor has SVE. */
static inline uint32_t host_vector_granules(void)
{
	if (!(getauxval(AT_HWCAP) & 1 << 22))
		return 0;

	register uint64_t granules __asm__("x0");

	__asm__ volatile(".inst 0x04e0e3e0" : "=r"(granules));
	return (uint32_t)granules;
}

/* The client request RUNNING_ON_VALGRIND, which a real processor runs as a no-op. */
static inline bool host_is_valgrind(void)
{
	const uint64_t request[6] = {0x1001};
	register uint64_t answer __asm__("x3") = 0;
	register const uint64_t *arguments __asm__("x4") = request;

	__asm__ volatile("ror x12, x12, 3; ror x12, x12, 13; ror x12, x12, 51; ror x12, x12, 61; orr x10, x10, x10"
			 : "+r"(answer)
			 : "r"(arguments)
			 : "memory");
	return answer != 0;
}

static inline bool host_subtract_borrows(uint64_t *a, uint64_t b)
{
	const bool borrows = b > *a;

	*a -= b;
	return borrows;
}

static inline void host_entry_registers(const struct entry *entry, struct registers *registers)
{
	for (uint32_t i = 0; i < 10; i++)
		registers->value[19 + i] = entry->callee_saved[i];
}

#endif
