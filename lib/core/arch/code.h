/* What a few bytes of machine code show. Each word holds 8 bytes of code, the first in its low bits. */
#ifndef FUW_CORE_ARCH_CODE_H
#define FUW_CORE_ARCH_CODE_H

#include "core/arch/machine.h"

/* How the instruction that ends at an address passes control. */
enum transfer { TRANSFER_NONE, TRANSFER_JUMP, TRANSFER_DIRECT_CALL, TRANSFER_INDIRECT_CALL };

/* What an instruction shows of the frame record of code that keeps one. */
enum frame_phase {
	PHASE_UNKNOWN,
	PHASE_NO_FRAME,	 /* sp and the frame pointer are as on entry */
	PHASE_PUSHED,	 /* the record is at sp, and the frame pointer is still the caller's */
	PHASE_NEW_THREAD /* nothing has called this code */
};

/* Gives the 8 bytes of code from an address on. */
typedef uint64_t code_reader(void *source, uint64_t address);

enum { NO_STUB = -1 };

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

/*
 * Whether the code starts by loading from its frame, through the frame pointer. HotSpot's interpreter pushes the
 * addresses of such code and jumps, instead of calling.
 */
static inline bool code_resumes_from_frame(const struct machine *machine, uint64_t after)
{
	return machine->elf_machine == EM_X86_64 ? x86_64_resumes_from_frame(after) : aarch64_resumes_from_frame(after);
}

/* Whether the code goes straight on to another module. */
static inline bool code_is_plt_entry(const struct machine *machine, uint64_t after)
{
	return machine->elf_machine == EM_X86_64 ? x86_64_is_plt_entry(after) : aarch64_is_plt_entry(after);
}

/* The CFA's distance from sp, if the address between the words is in a trampoline of `python -X perf`; otherwise 0. */
static inline int32_t code_trampoline_height(const struct machine *machine, uint64_t before, uint64_t after)
{
	/* On AArch64 they keep a frame record. */
	return machine->elf_machine == EM_X86_64 ? x86_64_trampoline_height(before, after) : 0;
}

/* Whether the system call clone ends here, in a libc that has no CFI for what parent and child then share. */
static inline bool code_follows_clone(const struct machine *machine, uint64_t before)
{
	return machine->elf_machine == EM_X86_64 && x86_64_follows_clone(before);
}

/* Whether a call may have run only to put its return address on a new stack. code_ends_fiber() decides. */
static inline bool code_may_plant_return(const struct machine *machine, uint64_t before)
{
	return machine->elf_machine == EM_X86_64 && x86_64_calls_past_jump(before);
}

/* Whether a fiber library makes a fiber's first function return to this address. */
static inline bool code_ends_fiber(const struct machine *machine, code_reader *read, void *source, uint64_t address)
{
	return machine->elf_machine == EM_X86_64 ? x86_64_ends_fiber(read, source, address)
						 : aarch64_ends_fiber(read, source, address);
}

/* Where has_bare_stubs holds: how many bytes the stub or leaf around pc has pushed, or NO_STUB. */
static inline int32_t code_stub_height(const struct machine *machine, code_reader *read, void *source, uint64_t pc)
{
	return machine->elf_machine == EM_AARCH64 ? aarch64_stub_height(read, source, pc) : NO_STUB;
}

/* Where binder_pushes is not 0. */
static inline bool code_starts_lazy_binder(const struct machine *machine, uint64_t after)
{
	return machine->elf_machine == EM_AARCH64 && starts_lazy_binder(after);
}

#endif
