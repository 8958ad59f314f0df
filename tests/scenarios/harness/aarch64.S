/* The functions of machine.h for AArch64. */
#include "shim.inc"

/* Moves the callee to x9, and passes it the return address. */
.macro PASS_RETURN
	mov x9, x0
	mov x0, x30
.endm

.macro SAVE bytes
	stp x29, x30, [sp, -\bytes]!
	.cfi_def_cfa_offset \bytes
	.cfi_offset x29, -\bytes
	.cfi_offset x30, 8 - \bytes
.endm

.macro RETURN bytes
	ldp x29, x30, [sp], \bytes
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
	ret
.endm

.macro NOTE_CALLER
	adrp x9, shim_caller
	str x30, [x9, :lo12:shim_caller]
.endm

FUNCTION ends_in_call
	.cfi_startproc
	PASS_RETURN
	SAVE 48
	blr x9
	.cfi_endproc
LABEL after_final_call
	.cfi_startproc
	ret
	.cfi_endproc

FUNCTION without_rules
	PASS_RETURN
	stp x29, x30, [sp, -16]!
	mov x29, 0x2340
	blr x9
	ldp x29, x30, [sp], 16
	ret

FUNCTION with_frame_pointer
	.cfi_startproc
	PASS_RETURN
	SAVE 16
	mov x29, sp
	.cfi_def_cfa_register x29
	cmp x1, 0
	csel x29, x1, x29, ne
	blr x9
LABEL with_frame_pointer_return
	RETURN 16
	.cfi_endproc

FUNCTION with_return_address
	.cfi_startproc
	PASS_RETURN
	stp x29, x30, [sp, -32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x30, -8
	str x1, [sp, 24]
	mov x29, 0
	blr x9
	RETURN 32
	.cfi_endproc

FUNCTION with_expression
	.cfi_startproc
	PASS_RETURN
	mov x10, sp
	SAVE 32
	str x10, [sp, 16]
	.cfi_escape 0x0f, 7, 0x8f, 0, 0x34, 0x34, 0x1e, 0x22, 0x06 /* CFA = *(sp + 4 * 4) */
	blr x9
	RETURN 32
	.cfi_endproc

FUNCTION call_pointer
	.cfi_startproc
	NOTE_CALLER
	SAVE 32
	blr x0
LABEL call_pointer_return
	RETURN 32
	.cfi_endproc

FUNCTION runaway
	.cfi_startproc
	NOTE_CALLER
	adrp x9, runaway_levels
1:	ldr x10, [x9, :lo12:runaway_levels]
	add x10, x10, 1
	str x10, [x9, :lo12:runaway_levels]
	sub sp, sp, 8192
	.cfi_def_cfa_offset 8192
	str x30, [sp]
	.cfi_offset x30, -8192
	bl 1b
LABEL runaway_return
	udf 0
	.cfi_endproc

FUNCTION call_on_stack
	.cfi_startproc
	.cfi_undefined x30
	stp x29, x30, [sp, -16]!
	mov x29, sp
	mov sp, x1
	blr x0
	mov sp, x29
	ldp x29, x30, [sp], 16
	ret
	.cfi_endproc

	.set RETURN_COLUMN, 30
.macro INITIAL_RULES
	.byte 0x0c, 31, 0 /* CFA = sp */
.endm

.macro FRAMELESS name, bytes
	.section .rodata
	.p2align 2
\name\()_code:
	PASS_RETURN
	str x30, [sp, -\bytes]!
7:	blr x9
	ldr x30, [sp], \bytes
8:	ret
\name\()_end:
	.macro \name\()_rules
	.byte 0x40 + 7b - \name\()_code, 0x0e, \bytes, 0x9e, \bytes / 8, 0x40 + 8b - 7b, 0x0e, 0, 0xde
	.endm
	SNIPPET \name, \name\()_rules
.endm
	FRAMELESS small, 48
	FRAMELESS large, 80

	.section .rodata
	.p2align 2
framed_code:
	PASS_RETURN
	stp x29, x30, [sp, -16]!
	mov x29, sp
	stp xzr, xzr, [sp, -16]!
	cmp x1, 0
	csel x29, x1, x29, ne
	blr x9
	add sp, sp, 16
	ldp x29, x30, [sp], 16
	ret
framed_end:
	SNIPPET framed

	.section .rodata
	.p2align 2
leaf_code:
	str x30, [x1]
	brk 0
	ret
leaf_end:
	SNIPPET leaf

	.section .rodata
	.p2align 2
spilling_code:
	str x30, [x1]
	stp x29, x30, [sp, -16]!
	mov x29, sp
	mov x30, x0
	brk 0
	nop
	ldp x29, x30, [sp], 16
	ret
spilling_end:
	SNIPPET spilling

	SHIM_DATA
