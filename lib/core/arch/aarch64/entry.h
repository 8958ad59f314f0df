#ifndef FUW_CORE_ARCH_AARCH64_ENTRY_H
#define FUW_CORE_ARCH_AARCH64_ENTRY_H

#ifndef __ASSEMBLER__
#include <stdint.h>

/* Ends at the caller's stack pointer. */
struct entry {
	uint64_t callee_saved[10]; /* x19 to x28 */
	uint64_t fp, pc;
};
#else
/* clang-format off */
.macro ENTRY name, target, arguments
	.text
	.p2align 4
	.globl \name
	.type \name, %function
\name:
	.cfi_startproc
	hint 34 /* bti c */
	stp x19, x20, [sp, -96]!
	.cfi_def_cfa_offset 96
	stp x21, x22, [sp, 16]
	stp x23, x24, [sp, 32]
	stp x25, x26, [sp, 48]
	stp x27, x28, [sp, 64]
	stp x29, x30, [sp, 80]
	.cfi_offset x30, -8
	mov x\arguments, sp
	bl \target
	ldr x30, [sp, 88]
	.cfi_restore x30
	add sp, sp, 96
	.cfi_def_cfa_offset 0
	ret
	.cfi_endproc
	.size \name, . - \name
.endm

.macro ENTRY_NOTES
#ifdef __ARM_FEATURE_BTI_DEFAULT
	/* One object without this note would turn branch target checks off for the whole module. */
	.section .note.gnu.property, "a"
	.p2align 3
	.word 4, 16, 5
	.asciz "GNU"
	.word 0xc0000000, 4, 1, 0
#endif
	.section .note.GNU-stack, "", %progbits
.endm
/* clang-format on */
#endif
#endif
