/* long_chain() of machine.h: enough distinct functions to fill or recycle any cache. */
#include "shim.inc"

FUNCTION long_chain
	.rept 12000
	.cfi_startproc
#if defined(__x86_64__)
	sub $8, %rsp
	.cfi_def_cfa_offset 16
	call 1f
	add $8, %rsp
	.cfi_def_cfa_offset 8
#else
	str x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -16
	bl 1f
	ldr x30, [sp], 16
	.cfi_def_cfa_offset 0
	.cfi_restore x30
#endif
	ret
	.cfi_endproc
	.p2align 4
1:
	.endr
#if defined(__x86_64__)
	jmp *%rdi
#else
	br x0
#endif

	.section .note.GNU-stack, "", %progbits
