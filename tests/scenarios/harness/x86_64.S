/* The functions of machine.h and step.h for x86-64. */
#include "shim.inc"

/* Moves the callee to rax, and passes it the return address. */
.macro PASS_RETURN
	mov %rdi, %rax
	mov (%rsp), %rdi
.endm

.macro GROW bytes
	sub $\bytes, %rsp
	.cfi_adjust_cfa_offset \bytes
.endm

.macro OPEN_FRAME
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
.endm

.macro NOTE_CALLER
	mov (%rsp), %rax
	mov %rax, shim_caller(%rip)
.endm

FUNCTION ends_in_call
	.cfi_startproc
	PASS_RETURN
	GROW 40
	movq $0, (%rsp)
	call *%rax
	.cfi_endproc
LABEL after_final_call
	.cfi_startproc
	ret
	.cfi_endproc

FUNCTION without_rules
	PASS_RETURN
	push %rbp
	mov $0x2340, %ebp
	call *%rax
	pop %rbp
	ret

FUNCTION with_frame_pointer
	.cfi_startproc
	PASS_RETURN
	OPEN_FRAME
	test %rsi, %rsi
	cmovnz %rsi, %rbp
	call *%rax
LABEL with_frame_pointer_return
	pop %rbp
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc

FUNCTION with_return_address
	.cfi_startproc
	PASS_RETURN
	GROW 24
	mov %rbp, (%rsp)
	mov %rdi, 8(%rsp)
	mov %rsi, 24(%rsp)
	xor %ebp, %ebp
	call *%rax
	mov (%rsp), %rbp
	mov 8(%rsp), %rax
	mov %rax, 24(%rsp)
	GROW -24
	ret
	.cfi_endproc

FUNCTION with_expression
	.cfi_startproc
	PASS_RETURN
	mov %rsp, %rdx
	GROW 24
	mov %rdx, 8(%rsp)
	.cfi_escape 0x0f, 9, 0x77, 0, 0x32, 0x34, 0x1e, 0x22, 0x06, 0x23, 8 /* CFA = *(rsp + 2 * 4) + 8 */
	call *%rax
	add $24, %rsp
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc

FUNCTION call_pointer
	.cfi_startproc
	NOTE_CALLER
	GROW 24
	call *%rdi
LABEL call_pointer_return
	GROW -24
	ret
	.cfi_endproc

FUNCTION runaway
	.cfi_startproc
	NOTE_CALLER
1:	incq runaway_levels(%rip)
	GROW 8200
	nop
	movq $0, (%rsp)
	call 1b
LABEL runaway_return
	ud2
	.cfi_endproc

FUNCTION call_on_stack
	.cfi_startproc
	.cfi_undefined %rip
	push %rbp
	mov %rsp, %rbp
	mov %rsi, %rsp
	call *%rdi
	leave
	ret
	.cfi_endproc

FUNCTION step_call
	.cfi_startproc
	NOTE_CALLER
	GROW 8
	pushf
	.cfi_adjust_cfa_offset 8
	orl $0x100, (%rsp)
	popf
	.cfi_adjust_cfa_offset -8
	nop
	call *%rdi
LABEL step_call_done
	GROW -8
	ret
	.cfi_endproc

/* Its CFA is in r12, which its callee saves and reuses. The callee's is in rax, and then computed from rsp and r9. */
FUNCTION unusual_rules
	.cfi_startproc
	push %r12
	.cfi_def_cfa_offset 16
	.cfi_offset %r12, -16
	mov %rsp, %r12
	.cfi_def_cfa_register %r12
	sub $200, %rsp
	and $-32, %rsp
	call 1f
	mov %r12, %rsp
	.cfi_def_cfa_register %rsp
	pop %r12
	.cfi_def_cfa_offset 8
	.cfi_restore %r12
	ret
	.cfi_endproc
1:	.cfi_startproc
	push %r12
	.cfi_def_cfa_offset 16
	.cfi_offset %r12, -16
	xor %r12d, %r12d
	mov %rsp, %rax
	.cfi_def_cfa_register %rax
	mov $5, %r9d
	sub $256, %rsp
	and $-128, %rsp
	mov %rax, (%rsp,%r9,8)
	.cfi_escape 0x0f, 10, 0x77, 0, 0x79, 0, 0x38, 0x1e, 0x22, 0x06, 0x23, 16 /* CFA = *(rsp + r9 * 8) + 16 */
	xor %eax, %eax
	nop
	mov (%rsp,%r9,8), %rsp
	.cfi_def_cfa %rsp, 16
	pop %r12
	.cfi_def_cfa_offset 8
	.cfi_restore %r12
	ret
	.cfi_endproc

	.set RETURN_COLUMN, 16
.macro INITIAL_RULES
	.byte 0x0c, 7, 8, 0x90, 1 /* CFA = rsp + 8, with the return address below it */
.endm

.macro FRAMELESS name, bytes
	.section .rodata
\name\()_code:
	PASS_RETURN
	sub $\bytes, %rsp
7:	movq $0, \bytes-32(%rsp) /* where the smaller frame has its return address */
	call *%rax
	add $\bytes, %rsp
8:	ret
\name\()_end:
	.macro \name\()_rules
	.byte 0x40 + 7b - \name\()_code, 0x0e, \bytes + 8, 0x40 + 8b - 7b, 0x0e, 8
	.endm
	SNIPPET \name, \name\()_rules
.endm
	FRAMELESS small, 40
	FRAMELESS large, 72

	.section .rodata
framed_code:
	PASS_RETURN
	push %rbp
	mov %rsp, %rbp
	push $0
	push $0
	test %rsi, %rsi
	cmovnz %rsi, %rbp
	call *%rax
	add $16, %rsp
	pop %rbp
	ret
framed_end:
	SNIPPET framed

	.section .rodata
leaf_code:
	mov (%rsp), %rax
	mov %rax, (%rsi)
	int3
	nop
	ret
leaf_end:
	SNIPPET leaf

	.section .rodata
spilling_code:
	mov (%rsp), %rax
	mov %rax, (%rsi)
	push %rbp
	mov %rsp, %rbp
	push %rdi
	push %rdi
	int3
	nop
	leave
	ret
spilling_end:
	SNIPPET spilling

	SHIM_DATA
