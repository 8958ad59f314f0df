/* Outermost frames and signal frames, as a C library without CFI has them. It is never run. */
	.text
	.globl _start
_start:
	xor %ebp, %ebp
	and $-16, %rsp
	call start_thread
after_first_call:
	call start_in_c
start_in_c:
	push %rbx
	call fork_by_clone
	call overwrites
	call reads_pc
	pop %rbx
	ret

start_thread:
	xor %eax, %eax
	mov $56, %al
before_clone:
	syscall
parent_or_child:
	test %eax, %eax
	jnz parent
child:
	xor %ebp, %ebp
	pop %rdi
	call *%r9
	hlt
parent:
	ret

fork_by_clone:
	xor %esi, %esi
	mov $56, %eax
	syscall
after_fork:
	ret

overwrites:
	mov %rdi, (%rsp)
overwritten:
	ret

reads_pc:
	call pc_pushed
pc_pushed:
	pop %rax
	lea starts_fiber(%rip), %rax
	ret

	.type starts_fiber, @function
starts_fiber:
	mov %r12, %rdi
	call *%rbx
	ud2

before_restorer:
	nop
restorer:
	mov $15, %rax
	syscall

	.section .note.GNU-stack, "", @progbits
