/* All that the cases know of the machine. x86_64.S and aarch64.S define the functions. */
#ifndef SCENARIOS_MACHINE_H
#define SCENARIOS_MACHINE_H

#include <stdint.h>
#include <ucontext.h>

#define MCONTEXT(uc) (((ucontext_t *)(uc))->uc_mcontext)
#define READ_MACHINE(instruction)                                       \
	({                                                              \
		char *value_;                                           \
		__asm__ volatile(instruction : "=r"(value_)::"memory"); \
		value_;                                                 \
	})

#if defined(__x86_64__)
#define CONTEXT_PC(uc) (MCONTEXT(uc).gregs[REG_RIP])
#define CONTEXT_SP(uc) (MCONTEXT(uc).gregs[REG_RSP])
#define CONTEXT_FP(uc) (MCONTEXT(uc).gregs[REG_RBP])
#define HERE() READ_MACHINE("lea 0(%%rip), %0")
#define STACK_POINTER() READ_MACHINE("mov %%rsp, %0")
#define TRAP() __asm__ volatile("int3; nop" ::: "memory")
enum { TRAP_LEFT = 0, CALL_PUSHES = 8, LINK_SIZE = 16, LINK_RETURN = 9, CONTEXT_WORDS = 17 };
#elif defined(__aarch64__)
#define CONTEXT_PC(uc) (MCONTEXT(uc).pc)
#define CONTEXT_SP(uc) (MCONTEXT(uc).sp)
#define CONTEXT_FP(uc) (MCONTEXT(uc).regs[29])
#define HERE() READ_MACHINE("adr %0, .")
#define STACK_POINTER() READ_MACHINE("mov %0, sp")
#define TRAP() __asm__ volatile("brk #0" ::: "memory")
enum { TRAP_LEFT = 4, CALL_PUSHES = 0, LINK_SIZE = 16, LINK_RETURN = 8, CONTEXT_WORDS = 34 };
#endif

/* Ends a handler of the SIGTRAP that TRAP() raises. */
#define RESUME_AFTER_TRAP(uc) (CONTEXT_PC(uc) += TRAP_LEFT)

/* A shim calls a function of this type with the shim's own return address. */
typedef void shim_callee(void *shim_return);
typedef void shim(shim_callee *callee, void *argument);

/* The call is its last instruction, so that it would return to after_final_call. */
void ends_in_call(shim_callee *callee);
extern char after_final_call[];

/* Has no unwind data, and a frame pointer that points nowhere. */
void without_rules(shim_callee *callee);

/* Its rule needs the frame pointer, which it replaces with the argument unless that is NULL. */
shim with_frame_pointer;
extern char with_frame_pointer_return[];

/* Replaces its own return address with the argument, and the frame pointer with 0. */
shim with_return_address;

/* Its rule is a DWARF expression that reads memory. */
void with_expression(shim_callee *callee);

/* These leave their return address in shim_caller. */
extern void *volatile shim_caller;
void call_pointer(void *target);
extern char call_pointer_return[];
void runaway(void); /* recurses until the stack ends */
extern char runaway_return[];
extern volatile long runaway_levels;

/* Calls body as the first frame of another stack, with no system call. */
void call_on_stack(void (*body)(void), void *top);

/* LINKS functions, of which each calls the next and the last jumps to body. Link with long_chain.S. */
enum { LINKS = 12000 };
void long_chain(void (*body)(void));

/* Code of the type shim, to be copied elsewhere, with its .eh_frame for a copy at address 0. */
struct snippet {
	const uint8_t *code;
	uint64_t size;
	const uint8_t *eh_frame;
	uint64_t eh_frame_size;
	uint64_t address_offset; /* of the FDE's absolute address */
};

/* Keeps a frame pointer, and calls with the argument in its place unless that is NULL. */
extern const struct snippet framed_snippet;
/* These two keep none, and differ only in the size of their frame. */
extern const struct snippet small_snippet, large_snippet;
/* Has no frame. Passes its return address to shim_caller, whose address is the argument, and traps. */
extern const struct snippet leaf_snippet;
/* The same with a frame pointer. It puts its first argument where a leaf has its return address. */
extern const struct snippet spilling_snippet;

#endif
