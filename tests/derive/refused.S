/* Code without CFI for which no one rule is right. Every word that it pushes looks like a return address. */
	.text

	.globl run_refused
	.type run_refused, @function
run_refused:
	push %rbx
	lea .Ldecoy(%rip), %rbx
	.irp function, paths_disagree, disagree_after_call, pushes_in_loop, first_entry, second_entry, unknown_adjustment, \
		exchanges_stack, pops_return_address, returns_by_push
	xor %edi, %edi
	call \function
	mov $2, %edi
	call \function
	.endr
.Ldecoy:
	pop %rbx
	ret

leaf:	ret

paths_disagree:
	test %edi, %edi
	jz 1f
	push %rbx
1:	call leaf
	test %edi, %edi
	jz 2f
	pop %rax
2:	ret

disagree_after_call:
	test %edi, %edi
	jz 1f
	push %rbx
	call leaf
1:	test %edi, %edi
	jz 2f
	pop %rax
2:	ret

pushes_in_loop:
	lea 1(%rdi), %ecx
1:	push %rbx
	loop 1b
	lea 8(%rsp, %rdi, 8), %rsp
	ret

/* Each entry is sound alone, but they reach the body with different heights. */
first_entry:
	xor %esi, %esi
.Lbody:	call leaf
	test %esi, %esi
	lea 8(%rsp), %rax
	cmovnz %rax, %rsp
	ret

second_entry:
	push %rbx
	mov $1, %esi
	jmp .Lbody

unknown_adjustment:
	shl $3, %edi
	mov %rbx, -16(%rsp)
	sub %rdi, %rsp
	call leaf
	add %rdi, %rsp
	ret

exchanges_stack:
	lea -64(%rsp), %rsi
	mov %rbx, (%rsi)
	xchg %rsi, %rsp
	nop
	xchg %rsi, %rsp
	ret

pops_return_address:
	pop %rsi
	push %rbx
	pop %rax
	jmp *%rsi

returns_by_push:
	lea 1f(%rip), %rax
	push %rax
	ret
1:	ret

	.section .note.GNU-stack, "", @progbits
