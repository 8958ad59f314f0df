/* What the tables, the CFI interpreter and the walker know of a machine, whether or not they run on it. */
#ifndef FUW_CORE_ARCH_MACHINE_H
#define FUW_CORE_ARCH_MACHINE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* DWARF numbers every integer register of both machines below this. */
enum { REGISTER_COUNT = 32 };

/* Registers have their DWARF numbers. */
struct machine {
	const char *name;
	uint16_t elf_machine;
	uint8_t sp, fp;
	uint8_t ra;	       /* the usual return column: the link register, where there is one */
	uint8_t pc;	       /* as an expression names it */
	uint8_t result;	       /* of a system call */
	uint8_t integer_count; /* the integer registers come first */
	uint8_t sign_state;    /* says whether the return address is signed; 0 when there is no such register */
	uint8_t vector_length; /* holds vector_granules; 0 when there is no such register */
	uint8_t binder_pushes; /* bytes that the PLT pushes for glibc's lazy binder, whose CFI leaves them out */
	bool has_link_register;
	bool has_bare_stubs; /* linkers write no CFI for the PLT */
	/* DWARF forbids def_cfa_offset after an expression, but GCC 12 leaves an SVE frame so, and means the register.
	 */
	bool offset_ends_expression;
	uint32_t callee_saved; /* a bit for each register, without sp */
	uint64_t pc_mask;      /* clears a return address's signature, unless the process says otherwise */
};

static const struct machine machine_x86_64 = {
	.name = "x86-64",
	.elf_machine = EM_X86_64,
	.sp = 7,
	.fp = 6,
	.ra = 16,
	.pc = 16,
	.integer_count = 16,
	.callee_saved = 0xf048,
	.pc_mask = UINT64_MAX,
};

static const struct machine machine_aarch64 = {
	.name = "AArch64",
	.elf_machine = EM_AARCH64,
	.sp = 31,
	.fp = 29,
	.ra = 30,
	.pc = 32,
	.integer_count = 32,
	.sign_state = 34,
	.vector_length = 46,
	.binder_pushes = 16,
	.has_link_register = true,
	.has_bare_stubs = true,
	.offset_ends_expression = true,
	.callee_saved = 0x3ff80000,
	.pc_mask = (UINT64_C(1) << 48) - 1,
};

/* Each file has its own copy, so that the facts fold into constants: compare elf_machine, not pointers. */
static inline const struct machine *machine_for(uint32_t elf_machine)
{
	return elf_machine == EM_X86_64 ? &machine_x86_64 : elf_machine == EM_AARCH64 ? &machine_aarch64 : NULL;
}

/* One frame's registers. */
struct registers {
	uint64_t pc;
	uint64_t value[REGISTER_COUNT];
	uint32_t known;		  /* a bit for each value that is set */
	uint32_t vector_granules; /* the length of a scalable vector in words, or 0 when unknown */
};

#endif
