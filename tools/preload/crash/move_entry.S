/* A signal handler that continues on the copy of its frame. See move.c. Calls and returns stay paired. */
#include "core/arch/entry.h"

	.text
	.globl move_entry
	.hidden move_entry
	.type move_entry, %function
move_entry:
	.cfi_startproc
#if defined(__x86_64__)
	_CET_ENDBR
	push %rdi
	.cfi_adjust_cfa_offset 8
	push %rsi
	.cfi_adjust_cfa_offset 8
	push %rdx
	.cfi_adjust_cfa_offset 8
	lea 24(%rsp), %rdi
	call move_frame
	pop %rdx
	.cfi_adjust_cfa_offset -8
	pop %rsi
	.cfi_adjust_cfa_offset -8
	pop %rdi
	.cfi_adjust_cfa_offset -8
	cmp $1, %rax
	je 1f
	add %rax, %rsi
	add %rax, %rdx
	add %rax, %rsp
	jmp *moved_handler(%rip)
1:	ret
#else
	hint 34 /* bti c */
	stp x0, x30, [sp, -32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x30, -24
	stp x1, x2, [sp, 16]
	add x0, sp, 32
	bl move_frame
	mov x3, x0
	ldp x1, x2, [sp, 16]
	ldp x0, x30, [sp], 32
	.cfi_def_cfa_offset 0
	.cfi_restore x30
	cmp x3, 1
	b.eq 1f
	add x1, x1, x3
	add x2, x2, x3
	add x29, x29, x3 /* the kernel's frame record */
	add sp, sp, x3
	adrp x16, moved_handler
	ldr x16, [x16, :lo12:moved_handler]
	br x16
1:	ret
#endif
	.cfi_endproc
	.size move_entry, . - move_entry
ENTRY_NOTES
