/* Included by arch/code.h, on every machine. */
#ifndef FUW_CORE_ARCH_X86_64_CODE_H
#define FUW_CORE_ARCH_X86_64_CODE_H

static inline uint32_t x86_64_byte_back(uint64_t before, uint32_t distance)
{
	return before >> (64 - 8 * distance) & 0xff;
}

/* The length of an instruction with a one-byte opcode and no immediate. */
static inline uint32_t x86_64_length(uint32_t modrm, uint32_t sib)
{
	const uint32_t mode = modrm >> 6, has_sib = (modrm & 7) == 4;

	if (mode == 3)
		return 2;
	if (mode == 0)
		return 2 + has_sib + (((has_sib ? sib : modrm) & 7) == 5 ? 4 : 0);
	return 2 + has_sib + (mode == 1 ? 1 : 4);
}

static inline enum transfer x86_64_transfer(uint64_t before)
{
	const uint32_t opcode = x86_64_byte_back(before, 5), last = x86_64_byte_back(before, 1);
	bool jumps = opcode == 0xe9 || x86_64_byte_back(before, 2) == 0xeb || last == 0xc3;

	if (opcode == 0xe8)
		return TRANSFER_DIRECT_CALL;
	for (uint32_t length = 2; length <= 7; length++) {
		if (x86_64_byte_back(before, length) != 0xff)
			continue;

		const uint32_t modrm = x86_64_byte_back(before, length - 1);

		if (x86_64_length(modrm, length > 2 ? x86_64_byte_back(before, length - 2) : 0) != length)
			continue;
		if ((modrm & 0x38) == 0x10)
			return TRANSFER_INDIRECT_CALL;
		jumps |= (modrm & 0x38) == 0x20;
	}
	return jumps ? TRANSFER_JUMP : TRANSFER_NONE;
}

/* A debugger or a uprobe may have put its breakpoint over the first byte of the call. */
static inline bool x86_64_may_hide_call(uint64_t before)
{
	for (uint32_t length = 2; length <= 7; length++)
		if (x86_64_byte_back(before, length) == 0xcc)
			return true;
	return false;
}

static inline uint64_t x86_64_call_target(uint64_t address, uint64_t before)
{
	return address + (uint64_t)(int32_t)(before >> 32);
}

/* mov $15, %rax or %eax; syscall */
static inline bool x86_64_is_sigreturn(uint64_t before, uint64_t after)
{
	if ((after & 0xffff) == 0x050f)
		return before >> 8 == UINT64_C(0x0000000fc0c748) || before >> 24 == UINT64_C(0x0000000fb8);
	return after == UINT64_C(0x0f0000000fc0c748) || after << 8 == UINT64_C(0x050f0000000fb800);
}

/* mov %rsp, %rbp, in either encoding */
static inline bool x86_64_is_frame_move(uint64_t after)
{
	return (after & 0xffffff) == 0xe58948 || (after & 0xffffff) == 0xec8b48;
}

static inline enum frame_phase x86_64_frame_phase(uint64_t after)
{
	const uint32_t first = after & 0xff;

	if (first == 0xc3 || first == 0xc2 || (uint32_t)after == 0xfa1e0ff3 ||
	    (first == 0x55 && x86_64_is_frame_move(after >> 8)))
		return PHASE_NO_FRAME; /* ret, endbr64, push %rbp */
	return x86_64_is_frame_move(after) ? PHASE_PUSHED : PHASE_UNKNOWN;
}

static inline bool x86_64_sets_frame_pointer(uint64_t after)
{
	return x86_64_is_frame_move(after) || x86_64_is_frame_move(after >> 8) || x86_64_is_frame_move(after >> 16) ||
	       x86_64_is_frame_move(after >> 24);
}

/* mov -n(%rbp), %reg */
static inline bool x86_64_resumes_from_frame(uint64_t after)
{
	return (after & 0x80c7fffb) == 0x80458b48;
}

static inline bool x86_64_is_endbr(uint64_t after)
{
	return (uint32_t)after == 0xfa1e0ff3;
}

/* endbr64 and a bnd prefix, if any; jmp *n(%rip) */
static inline bool x86_64_is_plt_entry(uint64_t after)
{
	const uint64_t jump = x86_64_is_endbr(after) ? after >> 32 : after;

	return (jump & 0xffff) == 0x25ff || (jump & 0xffffff) == 0x25fff2;
}

/* sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
static inline int32_t x86_64_trampoline_height(uint64_t before, uint64_t after)
{
	if (after == UINT64_C(0x8348d1ff08ec8348) ||
	    (before >> 16 == UINT64_C(0x08c48348d1ff) && (after & 0xff) == 0xc3))
		return 8;
	if ((before >> 32 == 0x08ec8348 && after << 8 == UINT64_C(0xc308c48348d1ff00)) ||
	    (before >> 16 == UINT64_C(0xd1ff08ec8348) && after << 24 == UINT64_C(0xc308c48348000000)))
		return 16;
	return 0;
}

/* mov $56 or $435, %eax; syscall */
static inline bool x86_64_follows_clone(uint64_t before)
{
	return before >> 8 == UINT64_C(0x050f00000038b8) || before >> 8 == UINT64_C(0x050f000001b3b8);
}

/* A call that skips as many bytes as a jump has. */
static inline bool x86_64_calls_past_jump(uint64_t before)
{
	return before >> 24 == 0x2e8 || before >> 24 == 0x5e8;
}

static inline bool x86_64_ends_fiber(code_reader *read, void *source, uint64_t address)
{
	const uint64_t before = read(source, address - 8);
	uint64_t after = read(source, address);

	/* glibc's makecontext() under a shadow stack: call 1f; jmp __start_context; 1: rstorssp or rdssp */
	if (x86_64_calls_past_jump(before)) {
		const uint64_t target = read(source, x86_64_call_target(address, before));

		return (after & 0xff) == (before >> 32 == 2 ? 0xeb : 0xe9) &&
		       ((target & 0x38ffffff) == 0x28010ff3 || (target & 0xfffffeff) == 0x1e0f48f3);
	}

	if (x86_64_is_endbr(after))
		after = read(source, address += 4);
	/* glibc's __start_context: mov %rbx, %rsp; mov (%rsp), %rdi, or in old releases pop %rdi */
	if (after << 8 == UINT64_C(0x243c8b48dc894800) || (uint32_t)after == 0x5fdc8948)
		return true;
	/* Boost.Context and its copies: xor %rdi, %rdi; call _exit; hlt */
	return (uint32_t)after == 0xe8ff3148 && (read(source, address + 8) & 0xff) == 0xf4;
}

#endif
