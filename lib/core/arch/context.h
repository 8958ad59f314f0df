/* Where the kernel's ucontext keeps the registers, in words from its start. Holds on any host. */
#ifndef FUW_CORE_ARCH_CONTEXT_H
#define FUW_CORE_ARCH_CONTEXT_H

#include "core/arch/machine.h"

struct context_layout {
	uint8_t in_signal_frame; /* the ucontext itself, from the trampoline's sp */
	uint8_t pc, fault_address;
	uint8_t register_count;
	uint8_t registers[REGISTER_COUNT]; /* by DWARF number */
	/* Records of further state start here, or it is 0. Each has a 32-bit tag and size, and one of size 0 ends them.
	 */
	uint8_t records;
	uint32_t vector_tag; /* of the record whose next 16 bits are the length of a scalable vector in bytes */
};

static const struct context_layout context_x86_64 = {
	0, 21, 27, 16, {18, 17, 19, 16, 14, 13, 15, 20, 5, 6, 7, 8, 9, 10, 11, 12}, 0, 0};

static const struct context_layout context_aarch64 = {16,
						      55,
						      22,
						      32,
						      {23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38,
						       39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54},
						      58,
						      0x53564501};

enum { CONTEXT_RECORDS_SIZE = 4096 };

static inline const struct context_layout *context_layout_for(const struct machine *machine)
{
	return machine->elf_machine == EM_X86_64 ? &context_x86_64 : &context_aarch64;
}

#endif
