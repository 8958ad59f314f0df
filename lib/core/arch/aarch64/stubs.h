/* The instructions of AArch64's PLT stubs and veneers, for which linkers write no CFI. */
#ifndef FUW_CORE_ARCH_AARCH64_STUBS_H
#define FUW_CORE_ARCH_AARCH64_STUBS_H

#include <stdbool.h>
#include <stdint.h>

/* An instruction matches when its bits under the mask are these. */
struct pattern {
	uint32_t mask, bits;
};

static const struct pattern bti = {0xffffff3f, 0xd503241f}, push_x16_x30 = {~0U, 0xa9bf7bf0},
			    adrp_x16 = {0x9f00001f, 0x90000010}, ldr_x17 = {0xffc003ff, 0xf9400211},
			    add_x16 = {0xffc003ff, 0x91000210}, authenticate_x17 = {0xffffffbf, 0xd503219f},
			    br_x16 = {~0U, 0xd61f0200}, br_x17 = {~0U, 0xd61f0220};

enum { INSTRUCTION_SIZE = 4, LONGEST_STUB = 7, STUB_PUSHES = 16 };

/* In instructions. */
struct stub {
	uint32_t length;     /* 0 when there is none */
	uint32_t after_push; /* from here on, sp is STUB_PUSHES lower; 0 when it never is */
};

static inline bool matches(uint32_t instruction, struct pattern pattern)
{
	return (instruction & pattern.mask) == pattern.bits;
}

/* The stub that starts these instructions. */
static inline struct stub stub_at(const uint32_t code[static LONGEST_STUB])
{
	uint32_t at = matches(code[0], bti);
	const uint32_t after_push = matches(code[at], push_x16_x30) ? ++at : 0;

	if (!matches(code[at++], adrp_x16))
		return (struct stub){0};
	if (matches(code[at], add_x16))
		return (struct stub){matches(code[at + 1], br_x16) ? at + 2 : 0, after_push};
	if (!matches(code[at], ldr_x17) || !matches(code[at + 1], add_x16))
		return (struct stub){0};
	at += matches(code[at + 2], authenticate_x17) ? 3U : 2U;
	return (struct stub){matches(code[at], br_x17) ? at + 1 : 0, after_push};
}

/* Of two instructions: nop or bti; stp x8, x9, [sp, #-208]! */
static inline bool starts_lazy_binder(uint64_t code)
{
	return code >> 32 == 0xa9b327e8 && ((uint32_t)code == 0xd503201f || matches((uint32_t)code, bti));
}

#endif
