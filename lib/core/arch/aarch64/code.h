/* Included by arch/code.h, on every machine. */
#ifndef FUW_CORE_ARCH_AARCH64_CODE_H
#define FUW_CORE_ARCH_AARCH64_CODE_H

#include "core/arch/aarch64/stubs.h"

static inline enum transfer aarch64_transfer(uint64_t before)
{
	const uint32_t instruction = (uint32_t)(before >> 32);

	if (instruction >> 26 == 0x25) /* bl */
		return TRANSFER_DIRECT_CALL;
	if ((instruction & 0xfefff000) == 0xd63f0000) /* blr, and its forms that authenticate */
		return TRANSFER_INDIRECT_CALL;
	if (instruction >> 26 == 0x05 || instruction >> 25 == 0x6b) /* b; br and ret */
		return TRANSFER_JUMP;
	return TRANSFER_NONE;
}

/* brk: a debugger or a uprobe may have put it over the call. */
static inline bool aarch64_may_hide_call(uint64_t before)
{
	return (before >> 32 & 0xffe0001f) == 0xd4200000;
}

static inline uint64_t aarch64_call_target(uint64_t address, uint64_t before)
{
	return address - 4 + (uint64_t)((int32_t)(uint32_t)(before >> 32 << 6) >> 4);
}

/* mov x8, #139; svc 0 */
static inline bool aarch64_is_sigreturn(uint64_t before, uint64_t after)
{
	const uint64_t trampoline = UINT64_C(0xd4000001d2801168);

	return after == trampoline || (before >> 32 | after << 32) == trampoline;
}

static inline enum frame_phase aarch64_frame_phase(uint64_t after)
{
	const uint32_t instruction = (uint32_t)after;

	if (instruction == 0xd65f03c0 || (instruction & 0xffc07fff) == 0xa9807bfd)
		return PHASE_NO_FRAME;					 /* ret; stp x29, x30, [sp, #-n]! */
	return instruction == 0x910003fd ? PHASE_PUSHED : PHASE_UNKNOWN; /* mov x29, sp */
}

/* add x29, sp, #n */
static inline bool aarch64_sets_frame_pointer(uint64_t after)
{
	return (after & 0xffc003ff) == 0x910003fd;
}

/* ldur xN, [x29, #-n] */
static inline bool aarch64_resumes_from_frame(uint64_t after)
{
	return (after & 0xfff00fe0) == 0xf85003a0;
}

static inline bool aarch64_is_plt_entry(uint64_t after)
{
	return matches((uint32_t)(matches((uint32_t)after, bti) ? after >> 32 : after), adrp_x16);
}

static inline bool aarch64_ends_fiber(code_reader *read, void *source, uint64_t address)
{
	const uint64_t after = read(source, address);

	/* glibc's __startcontext: a no-op, if any; mov x0, x19; cbnz x0, __setcontext */
	const uint64_t body = (uint32_t)after == 0xd503201f ? read(source, address + INSTRUCTION_SIZE) : after;

	if ((body & UINT64_C(0xff00001fffffffff)) == UINT64_C(0xb5000000aa1303e0))
		return true;
	/* Boost.Context: ret; and at the address, mov x0, #0; bl _exit */
	return (uint32_t)after == 0xd2800000 && aarch64_transfer(after) == TRANSFER_DIRECT_CALL &&
	       read(source, address - 8) >> 32 == 0xd65f03c0;
}

/* Errs towards true. For an instruction that is no branch. */
static inline bool aarch64_may_change_frame(uint32_t instruction)
{
	const uint32_t first = instruction & 31, base = instruction >> 5 & 31, second = instruction >> 10 & 31;
	const bool is_pair = (instruction & 0x3a000000) == 0x28000000;

	if (instruction >> 12 == 0xd5032 || instruction >> 12 == 0xd5033 || instruction == 0xd4000001)
		return false; /* hints, which include signing; barriers; svc */
	if (instruction >> 16 == 0 || instruction >> 24 == 0xd4 || first == 29 || first == 30)
		return true;			      /* traps, or x29 or x30 as the result */
	if ((instruction & 0x0a000000) == 0x08000000) /* loads and stores */
		return base >= 29 || (is_pair && (second == 29 || second == 30));
	/* Register 31 is sp unless the instruction sets the flags, or is one of those on two plain registers. */
	return first == 31 &&
	       !(instruction >> 29 & 1 && (instruction & 0x10000000 || (instruction & 0x0e000000) == 0x0a000000));
}

/*
 * Whether some path from pc reaches a return with sp, x29 and x30 as they are. Older kernels' vDSOs are such code, and
 * have no CFI. Any path will do, so the choice at each branch only has to get out of loops.
 */
static inline bool aarch64_returns_untouched(code_reader *read, void *source, uint64_t pc)
{
	enum { LONGEST_PATH = 256 };

	for (uint32_t step = 1; step <= LONGEST_PATH; step++) {
		const uint32_t instruction = (uint32_t)read(source, pc);
		const bool is_taken = step * 0x9e3779b9U >> 30 == 0;
		int32_t distance = 1;

		if (instruction == 0xd65f03c0)
			return true;
		if (instruction >> 26 == 0x05) /* b */
			distance = (int32_t)(instruction << 6) >> 6;
		else if (instruction >> 24 == 0x54 || (instruction >> 25 & 0x3f) == 0x1a) /* b.cond, cbz, cbnz */
			distance = is_taken ? (int32_t)(instruction << 8) >> 13 : 1;
		else if ((instruction >> 25 & 0x3f) == 0x1b) /* tbz, tbnz */
			distance = is_taken ? (int32_t)(instruction << 13) >> 18 : 1;
		else if (aarch64_transfer((uint64_t)instruction << 32) || aarch64_may_change_frame(instruction))
			return false;
		pc += (uint64_t)((int64_t)distance * INSTRUCTION_SIZE);
	}
	return false;
}

/* The longest match decides. */
static inline int32_t aarch64_stub_height(code_reader *read, void *source, uint64_t pc)
{
	enum { HERE = LONGEST_STUB - 1 };
	uint32_t around[HERE + LONGEST_STUB];

	for (uint64_t i = 0; i < HERE + LONGEST_STUB; i++)
		around[i] = (uint32_t)read(source, pc + (i - HERE) * INSTRUCTION_SIZE);
	for (uint32_t first = 0; first <= HERE; first++) {
		const struct stub stub = stub_at(&around[first]);

		if (first + stub.length > HERE)
			return stub.after_push && first + stub.after_push <= HERE ? STUB_PUSHES : 0;
	}
	return aarch64_returns_untouched(read, source, pc) ? 0 : NO_STUB;
}

#endif
