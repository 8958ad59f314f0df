/* The calls that need their caller's stack or registers as they are. Each C function is named in its own file. */
#include "core/arch/entry.h"
#include "preload/heap/trace/divert.h"

.macro BEGIN name
	.text
	.p2align 5
	.globl \name
	.type \name, %function
\name:
	.cfi_startproc
.endm

.macro END name
	.cfi_endproc
	.size \name, . - \name
.endm

/*
 * SKIP_OR target: sampling_skips() for the first argument. It goes on to the allocator, or else to the target.
 * DETOUR name, chooser: calls the chooser with the same arguments, and jumps to the function that it gives. That
 * function sees the program as its caller, and the stack as the program left it.
 * STUB number: goes to diverted_call, with the number as the fifth argument.
 * CALL_ON_STACK: calls the second argument with the first, on the stack that ends at the third.
 */
#ifdef __x86_64__
.macro SKIP_OR target
	_CET_ENDBR
	mov this_thread@gottpoff(%rip), %rax
	mov %fs:(%rax), %r11
	sub %rdi, %r11
	jbe \target
	dec %r11
	mov %r11, %fs:(%rax)
	jmp *allocator(%rip)
.endm

.macro DETOUR name, chooser
	BEGIN \name
	_CET_ENDBR
	.irp register, rax, rdi, rsi, rdx, rcx, r8, r9
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
	call \chooser
	mov %rax, %r11
	.irp register, r9, r8, rcx, rdx, rsi, rdi, rax
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endr
	jmp *%r11
	END \name
.endm

.macro STUB number
	_CET_ENDBR
	mov $\number, %r8d
	jmp diverted_call
.endm

.macro CALL_ON_STACK
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov %rdx, %rsp
	call *%rsi
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
.endm
#else
.macro SKIP_OR target
	hint 34 /* bti c */
	adrp x9, :gottprel:this_thread
	ldr x9, [x9, :gottprel_lo12:this_thread]
	mrs x10, tpidr_el0
	ldr x11, [x10, x9]
	subs x11, x11, x0
	b.ls \target
	sub x11, x11, 1
	str x11, [x10, x9]
	adrp x16, allocator
	ldr x16, [x16, :lo12:allocator]
	br x16
.endm

.macro DETOUR name, chooser
	BEGIN \name
	hint 34
	stp x0, x1, [sp, -64]!
	.cfi_def_cfa_offset 64
	stp x2, x3, [sp, 16]
	stp x4, x5, [sp, 32]
	stp x6, x30, [sp, 48]
	.cfi_offset x30, -8
	bl \chooser
	mov x16, x0
	ldp x6, x30, [sp, 48]
	.cfi_restore x30
	ldp x4, x5, [sp, 32]
	ldp x2, x3, [sp, 16]
	ldp x0, x1, [sp], 64
	.cfi_def_cfa_offset 0
	br x16
	END \name
.endm

.macro STUB number
	hint 34
	mov x4, \number
	b diverted_call
.endm

.macro CALL_ON_STACK
	stp x29, x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov x29, sp
	.cfi_def_cfa_register x29
	mov sp, x2
	blr x1
	mov sp, x29
	ldp x29, x30, [sp], 16
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
	ret
.endm
#endif

	.hidden chosen_malloc, diverted_call, divert_stubs, exit_handler, exit_by_syscall, call_on_stack

	BEGIN malloc
	SKIP_OR chosen_malloc
	END malloc

	ENTRY chosen_malloc, traced_malloc, 1
	ENTRY calloc, traced_calloc, 2
	ENTRY realloc, traced_realloc, 2
	ENTRY posix_memalign, traced_posix_memalign, 3
	ENTRY aligned_alloc, traced_aligned_alloc, 2
	ENTRY memalign, traced_memalign, 2
	ENTRY valloc, traced_valloc, 1
	ENTRY pvalloc, traced_pvalloc, 1

	.irp name, _Znwm, _Znam, _ZnwmRKSt9nothrow_t, _ZnamRKSt9nothrow_t, _ZnwmSt11align_val_t, _ZnamSt11align_val_t, \
		_ZnwmSt11align_val_tRKSt9nothrow_t, _ZnamSt11align_val_tRKSt9nothrow_t
	ENTRY \name, traced\name, 3
	.endr

	ENTRY diverted_call, traced_diverted_call, 5
	BEGIN divert_stubs
	.set .Lstub, 0
	.rept STUB_COUNT
	.balign STUB_BYTES
	STUB .Lstub
	.set .Lstub, .Lstub + 1
	.endr
	END divert_stubs
	DETOUR dlopen, choose_dlopen
	DETOUR dlmopen, choose_dlmopen

	ENTRY _exit, traced_exit, 1
	ENTRY _Exit, traced_exit, 1
	ENTRY exit_handler, traced_exit_handler, 0
	ENTRY exit_by_syscall, traced_exit_by_syscall, 2
	DETOUR syscall, choose_syscall

	BEGIN call_on_stack
	CALL_ON_STACK
	END call_on_stack

	ENTRY_NOTES
