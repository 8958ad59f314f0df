/* Included by arch/code.h, on every machine. */
#ifndef FUW_CORE_ARCH_AARCH64_CODE_H
#define FUW_CORE_ARCH_AARCH64_CODE_H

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

#endif
