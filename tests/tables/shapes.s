# One function for each kind of rule. tests/fixtures/table-1.fuw is the table of this file, linked as verify.sh does.
	.text
	.globl entry
entry:	.cfi_startproc
	.cfi_undefined rip
	hlt
	.cfi_endproc

framed:	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register rbp
	.fill 300, 1, 0x90
	.cfi_remember_state
	pop %rbp
	.cfi_def_cfa rsp, 8
	.cfi_restore rbp
	ret
	.cfi_restore_state
	.fill 5000, 1, 0x90
	.cfi_endproc

others:	.cfi_startproc
	.cfi_def_cfa rbx, 0x20000
	nop
	.cfi_undefined rbp
	nop
	.cfi_escape 0x10, 6, 2, 0x76, 0		# rbp is at rbp + 0
	.cfi_escape 0x0f, 3, 0x76, 0x78, 6	# CFA = *(rbp - 8)
	nop
	.cfi_restore rbp
	.cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22	# a PLT
	nop
	.cfi_def_cfa rsp, 0
	.cfi_register rip, rdi
	nop
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
