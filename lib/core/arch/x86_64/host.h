/* Included by arch/host.h. */
#ifndef FUW_CORE_ARCH_X86_64_HOST_H
#define FUW_CORE_ARCH_X86_64_HOST_H

/* No address has this bit, unless the program asked for one of the 57-bit space. */
#define HOST_SPARE_ADDRESS_BIT (UINT64_C(1) << 47)

enum { HOST_REGISTER_COUNT = 16 };

/* rbp is saved by one of the first few pushes. */
enum { HOST_SLOT_BITS = 3, HOST_FRAME_UNIT = 8 };

static inline const struct machine *host_machine(void)
{
	return &machine_x86_64;
}

static inline uint64_t host_thread_pointer(void)
{
	uint64_t pointer;

	__asm__("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

static inline uint64_t host_pc_mask(void)
{
	return UINT64_MAX;
}

static inline uint32_t host_vector_granules(void)
{
	return 0;
}

/* The client request RUNNING_ON_VALGRIND, which a real processor runs as a no-op. */
static inline bool host_is_valgrind(void)
{
	const uint64_t request[6] = {0x1001};
	uint64_t answer = 0;

	__asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
			 : "+d"(answer)
			 : "a"(request)
			 : "cc", "memory");
	return answer != 0;
}

/* gcc lays out __builtin_sub_overflow() as if a borrow were rare. */
static inline bool host_subtract_borrows(uint64_t *a, uint64_t b)
{
	uint64_t difference = *a;
	bool borrows;

	__asm__("sub %2, %0" : "+r"(difference), "=@ccb"(borrows) : "r"(b));
	*a = difference;
	return borrows;
}

static inline void host_entry_registers(const struct entry *entry, struct registers *registers)
{
	registers->value[3] = entry->callee_saved[0];
	for (uint32_t i = 0; i < 4; i++)
		registers->value[12 + i] = entry->callee_saved[1 + i];
}

#endif
