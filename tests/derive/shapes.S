/* Hand-written code without CFI, in every shape that the analysis understands. Only run_shapes is exported. */
	.text

.macro function name
	.p2align 4
	.type \name, @function
\name:
.endm

/* Calls the function once for each argument. */
.macro run name, arguments:vararg
	.irp argument, \arguments
	mov $\argument, %edi
	call \name
	.endr
.endm

	.globl run_shapes
function run_shapes
	push %rbp
	mov %rsp, %rbp	/* every callee must give this back */
	sub %rdi, %rdi
	sub %rdi, %rsp
	run pushes, 0
	run adjustments, 0
	run red_zone, 0
	run variable_frame, 16, 48
	run realigned_frame, 0
	run realigned_like_gcc, 32
	run realigned_by_slot, 0, 1
	run realigned_by_register, 0
	run calls_unaligned, 0
	run calls_dispatchers, 0, 1
	run probed_frame, 0
	run several_exits, 0, 1, 2
	run tail_calls, 0, 1
	run shares_body, 0
	run owns_body, 0
	run bounded_switch, 0, 1, 2, 3
	run unbounded_switch, 0, 1
	run switch_without_default, 0
	run jumps_to_labels, 0, 1
	run calls_by_pointer, 0
	run ends_in_noreturn, 0
	run has_cold_part, 0, 1
	run through_plt, 0, 0
	call with_cfi
	leave
	ret

function leaf
	ret

function pushes
	push %rbx
	push %rbp
	xor %ebp, %ebp
	pushq $7
	pushfq
	push 8(%rsp)
	call leaf
	pop %rax
	pop %rax
	pop %rax
	pop %rbp
	pop %rbx
	lock orq $0, (%rsp)
	rep ret

function adjustments
	add $-128, %rsp
	lea -40(%rsp), %rsp
	mov %rbp, 16(%rsp)
	mov $1, %ebp
	call leaf
	mov 16(%rsp), %rbp
	sub $-128, %rsp
	add $40, %rsp
	ret

function red_zone
	mov %rbp, -16(%rsp)
	xor %ebp, %ebp
	mov -16(%rsp), %rbp
	ret

function variable_frame
	push %rbp
	mov %rsp, %rbp
	push %rbx
	push %rbx
	sub %rdi, %rsp
	call leaf
	lea -8(%rbp), %rsp
	pop %rbx
	pop %rbp
	ret

function realigned_frame
	push %rbp
	mov %rsp, %rbp
	and $-64, %rsp
	call leaf
	leave
	ret

/* Between the new rbp and the saved r10 no rule can find the old rbp, so that instruction is not checked. */
function realigned_like_gcc
	lea 8(%rsp), %r10
	and $-32, %rsp
	push -8(%r10)
	push %rbp
	mov %rsp, %rbp
	.globl frame_pointer_hidden
frame_pointer_hidden:
	push %r10
	push %rbx
	sub %rdi, %rsp
	call leaf
	mov -8(%rbp), %r10
	leave
	lea -8(%r10), %rsp
	ret

function probed_frame
	lea -0x3000(%rsp), %r11
1:	sub $0x1000, %rsp
	orq $0, (%rsp)
	cmp %r11, %rsp
	jne 1b
	push %rax
	call leaf
	add $0x3008, %rsp
	ret

function several_exits
	test %edi, %edi
	jz 2f
	push %rbx
	dec %edi
	jz 1f
	sub $32, %rsp
	call leaf
	add $32, %rsp
	pop %rbx
	ret
1:	pop %rbx
2:	ret

function tail_calls
	push %rbx
	test %edi, %edi
	pop %rbx
	jz pushes
	lea adjustments(%rip), %rax
	jmp *%rax

function shares_body
	push %rbp
	mov $1, %ebp
	jmp .Lbody

function owns_body
	push %rbp
	xor %ebp, %ebp
.Lbody:	call leaf
	pop %rbp
	ret

function bounded_switch
	push %rbx
	cmp $2, %edi
	ja 3f
	lea .Lbounded(%rip), %rdx
	movslq (%rdx, %rdi, 4), %rax
	add %rdx, %rax
	jmp *%rax
.Lcase0:
	call leaf
3:	pop %rbx
	ret
.Lcase1:
	push %rax
	pop %rax
	jmp 3b
.Lcase2:
	pop %rbx
	ret

/* As in GMP: rbp is saved for all cases, and only some of them use it. */
function unbounded_switch
	sub $24, %rsp
	mov %rbp, 8(%rsp)
	lea .Lunbounded(%rip), %rax
	movslq (%rax, %rdi, 4), %r10
	add %r10, %rax
	jmp *%rax
.Lshort:
	add $24, %rsp
	ret
.Llong:	xor %ebp, %ebp
	call leaf
	mov 8(%rsp), %rbp
	add $24, %rsp
	ret

/* As GCC does when the default cannot happen, the guard aims at code with another frame. */
function switch_without_default
	sub $40, %rsp
	cmp $0, %edi
	ja .Lwarm
	lea .Lonly(%rip), %rdx
	movslq (%rdx, %rdi, 4), %rax
	add %rdx, %rax
	jmp *%rax
.Lonly_case:
	add $40, %rsp
	ret

function jumps_to_labels
	push %r14
	lea 1f(%rip), %r14
	lea 2f(%rip), %rax
	test %edi, %edi
	cmovz %rax, %r14
	jmp *%r14
	.p2align 4
1:	call leaf
2:	pop %r14
	ret

function calls_by_pointer
	push %rbx
	call *.Lpointer(%rip)
	lea .Lby_lea(%rip), %rax
	call *%rax
	pop %rbx
	ret

	.ascii "Data among the code\0"
	.long 0xffffffff, 0x5d5d5d5d
.Lby_data:
	push %rbx
	call leaf
	pop %rbx
	ret

/* Nothing tells that this call never returns, and the next function follows it directly. */
function ends_in_noreturn
	push %rbx
	test %edi, %edi
	jnz 1f
	pop %rbx
	ret
1:	call *%rdi
.Lby_lea:
	sub $24, %rsp
	call leaf
	add $24, %rsp
	ret

function has_cold_part.cold
	call leaf
	jmp .Lwarm

function has_cold_part
	push %rbx
	test %edi, %edi
	jnz has_cold_part.cold
.Lwarm:	pop %rbx
	ret

function through_plt
	push %rbx
	call abs@plt
	pop %rbx
	ret

/* The shapes of x264, x265 and dav1d. This subroutine leaves rcx alone. */
function subroutine
	push %rbp
	xor %ebp, %ebp
	call leaf
	pop %rbp
	ret

function realigned_by_slot
	push %rbx
	push %rbp
	mov %rsp, %rax
	and $-64, %rsp
	sub $128, %rsp
	mov %rax, 120(%rsp)
	xor %eax, %eax
	xor %ebp, %ebp
	call subroutine
	lea .Lrealigned_cases(%rip), %rdx
	movslq (%rdx, %rdi, 4), %rax
	add %rdx, %rax
	jmp *%rax
.Lpushing_case:
	push %rbx
	call leaf
	pop %rbx
.Lplain_case:
	mov 120(%rsp), %rsp
	pop %rbp
	pop %rbx
	ret

function realigned_by_register
	mov %rsp, %rcx
	and $-32, %rsp
	sub $48, %rsp
	call subroutine
	sub $32, %rsp
	call subroutine
	mov %rcx, %rsp
	ret

function calls_unaligned
	push %rcx
	push %rdx
	push %rsi
	call subroutine
	pop %rsi
	call subroutine
	pop %rdx
	call subroutine
	pop %rcx
	ret

function calls_dispatchers
	push %rdi
	lea .Ldispatcher(%rip), %rax
	call *%rax
	pop %rdi
	ret

	.p2align 4
.Ldispatcher:
	push %rbx
	lea .Ldispatched(%rip), %rbx
	movslq (%rbx, %rdi, 4), %rax
	add %rbx, %rax
	jmp *%rax
.Lnarrow:
	pop %rbx
	ret
.Lwide:	xor %ebx, %ebx
	pop %rbx
	ret

function with_cfi
	.cfi_startproc
	push %rbx
	.cfi_adjust_cfa_offset 8
	call .Lcalled_from_cfi
	pop %rbx
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_endproc

/* Only its caller shows that this is a function. */
.Lcalled_from_cfi:
	mov .Lpointer(%rip), %rax
	jmp *%rax

	.section .rodata
	.p2align 2
.Lbounded:
	.long .Lcase0 - .Lbounded, .Lcase1 - .Lbounded, .Lcase2 - .Lbounded
.Lrealigned_cases:
	.long .Lpushing_case - .Lrealigned_cases, .Lplain_case - .Lrealigned_cases
.Ldispatched:
	.long .Lnarrow - .Ldispatched, .Lwide - .Ldispatched
.Lonly:	.long .Lonly_case - .Lonly
.Lunbounded:
	.long .Lshort - .Lunbounded, .Llong - .Lunbounded

	.data
	.p2align 3
.Lpointer:
	.quad .Lby_data

	.section .note.GNU-stack, "", @progbits
