/* unw_getcontext(). On AArch64 that is a macro, so there is nothing to replace. */
#include "core/arch/entry.h"

#if defined(__x86_64__)
/* Offsets in ucontext_t. libunwind's setcontext takes the pointer to the floating-point state from the second place. */
#define REGISTERS 0x28
#define FAULT_ADDRESS 0xd8
#define FP_POINTER 0xe0
#define LIBUNWIND_FP_POINTER 0x1a8
#define FP_STATE 0x1b0

	.text
	.p2align 4
	.globl _Ux86_64_getcontext
	.type _Ux86_64_getcontext, @function
_Ux86_64_getcontext:
	.cfi_startproc
	_CET_ENDBR
	.set .Loffset, REGISTERS
	.irp register, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx
	mov %\register, .Loffset(%rdi)
	.set .Loffset, .Loffset + 8
	.endr
	lea 8(%rsp), %rax
	mov %rax, .Loffset(%rdi)
	mov (%rsp), %rax
	mov %rax, .Loffset + 8(%rdi)
	movq $0, FAULT_ADDRESS(%rdi)

	/* What fnstenv would store, in a tenth of the time: the x87 stack is empty at every call. */
	lea FP_STATE(%rdi), %rax
	mov %rax, FP_POINTER(%rdi)
	mov %rax, LIBUNWIND_FP_POINTER(%rdi)
	movq $0, (%rax)
	movq $0xffff, 8(%rax)
	movq $0, 16(%rax)
	fnstcw (%rax)
	fnstsw 4(%rax)
	stmxcsr 24(%rax)
	xor %eax, %eax
	ret
	.cfi_endproc
	.size _Ux86_64_getcontext, . - _Ux86_64_getcontext
#endif
ENTRY_NOTES
