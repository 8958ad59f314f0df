/* What the tables, the CFI interpreter and the walker know of a machine, whether or not they run on it. */
#ifndef FUW_CORE_ARCH_MACHINE_H
#define FUW_CORE_ARCH_MACHINE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* DWARF numbers every integer register of both machines below this. */
enum { REGISTER_COUNT = 32 };

struct machine {
	const char *name;
	uint16_t elf_machine;
	uint8_t sp, fp; /* DWARF register numbers */
	uint8_t ra;	/* the usual return column: the link register, where there is one */
	bool has_link_register;
	uint32_t callee_saved; /* a bit for each register, without sp */
};

static const struct machine machine_x86_64 = {"x86-64", EM_X86_64, 7, 6, 16, false, 0xf048};
static const struct machine machine_aarch64 = {"AArch64", EM_AARCH64, 31, 29, 30, true, 0x3ff80000};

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
	uint32_t vector_granules; /* AArch64's VG (DWARF register 46), or 0 when unknown */
};

#endif
