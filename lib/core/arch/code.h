/* What a few bytes of machine code show. Each word holds 8 bytes of code, the first in its low bits. */
#ifndef FUW_CORE_ARCH_CODE_H
#define FUW_CORE_ARCH_CODE_H

#include "core/arch/machine.h"

/* How the instruction that ends at an address passes control. */
enum transfer { TRANSFER_NONE, TRANSFER_JUMP, TRANSFER_DIRECT_CALL, TRANSFER_INDIRECT_CALL };

/* What an instruction shows of the frame record of code that keeps one. */
enum frame_phase {
	PHASE_UNKNOWN,
	PHASE_NO_FRAME, /* sp and the frame pointer are as on entry */
	PHASE_PUSHED	/* the record is at sp, and the frame pointer is still the caller's */
};

#include "core/arch/aarch64/code.h"
#include "core/arch/x86_64/code.h"

static inline enum transfer code_transfer(const struct machine *machine, uint64_t before)
{
	return machine->elf_machine == EM_X86_64 ? x86_64_transfer(before) : aarch64_transfer(before);
}

static inline bool transfer_is_call(enum transfer transfer)
{
	return transfer == TRANSFER_DIRECT_CALL || transfer == TRANSFER_INDIRECT_CALL;
}

static inline bool code_may_hide_call(const struct machine *machine, uint64_t before)
{
	return machine->elf_machine == EM_X86_64 ? x86_64_may_hide_call(before) : aarch64_may_hide_call(before);
}

/* Where the direct call that returns to an address goes. */
static inline uint64_t code_call_target(const struct machine *machine, uint64_t address, uint64_t before)
{
	return machine->elf_machine == EM_X86_64 ? x86_64_call_target(address, before)
						 : aarch64_call_target(address, before);
}

/* Whether the address between the two words is either instruction of a sigreturn trampoline. */
static inline bool code_is_sigreturn(const struct machine *machine, uint64_t before, uint64_t after)
{
	return machine->elf_machine == EM_X86_64 ? x86_64_is_sigreturn(before, after)
						 : aarch64_is_sigreturn(before, after);
}

static inline enum frame_phase code_frame_phase(const struct machine *machine, uint64_t after)
{
	return machine->elf_machine == EM_X86_64 ? x86_64_frame_phase(after) : aarch64_frame_phase(after);
}

/* Whether an instruction that points the frame pointer at a new record starts in the word's first four bytes. */
static inline bool code_sets_frame_pointer(const struct machine *machine, uint64_t after)
{
	return machine->elf_machine == EM_X86_64 ? x86_64_sets_frame_pointer(after) : aarch64_sets_frame_pointer(after);
}

#endif
