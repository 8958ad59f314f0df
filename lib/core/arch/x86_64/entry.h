#ifndef FUW_CORE_ARCH_X86_64_ENTRY_H
#define FUW_CORE_ARCH_X86_64_ENTRY_H

#ifndef __ASSEMBLER__
#include <stdint.h>

/* Ends at the caller's stack pointer. */
struct entry {
	uint64_t padding;
	uint64_t callee_saved[5]; /* rbx, r12 to r15 */
	uint64_t fp, pc;
};
#else
/* clang-format off */
#include <cet.h>

.macro ENTRY name, target, arguments
	.text
	.p2align 6
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
	_CET_ENDBR
	sub $56, %rsp
	.cfi_def_cfa_offset 64
	mov %rbx, 8(%rsp)
	mov %r12, 16(%rsp)
	mov %r13, 24(%rsp)
	mov %r14, 32(%rsp)
	mov %r15, 40(%rsp)
	mov %rbp, 48(%rsp)
	.set .Lposition, 0
	.irp register, rdi, rsi, rdx, rcx, r8, r9
	.if .Lposition == \arguments
	mov %rsp, %\register
	.endif
	.set .Lposition, .Lposition + 1
	.endr
	call \target
	add $56, %rsp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size \name, . - \name
.endm

.macro ENTRY_NOTES
	.section .note.GNU-stack, "", @progbits
.endm
/* clang-format on */
#endif
#endif
