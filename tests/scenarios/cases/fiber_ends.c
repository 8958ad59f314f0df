/* The return addresses that fiber libraries give a fiber's first function end a walk as complete; near misses do not.
 */
// needs: api step
#include "tests/scenarios/harness/harness.h"

/*
 * With a shadow stack, glibc's makecontext() takes the address from a call that skips a jump. That function's CFI
 * describes makecontext()'s own stack. The shadow stack's instructions are only read here, never run.
 */
__asm__(".text\n"
	".cfi_startproc\n"
	"call 1f; far_jump: jmp abort@PLT; 1: rstorssp -8(%rcx)\n"
	"call 1f; near_jump: jmp far_jump; 1: rdsspq %rdi\n"
	"call 1f; no_shadow_stack: jmp near_jump; 1: ret\n"
	".cfi_endproc\n"
	"jmp *%rbx; boost: xor %rdi, %rdi; call _exit@PLT; hlt\n"
	"jmp *%rbx; marked_boost: endbr64; xor %rdi, %rdi; call _exit@PLT; hlt\n"
	"jmp *%rbx; goes_on: xor %rdi, %rdi; call abort@PLT; ret\n"
	/* Runs %rdi on the stack below %rsi, with the return address %rdx. It comes back by longjmp. */
	"start_fiber: mov %rsi, %rsp; xor %ebp, %ebp; push %rdx; jmp *%rdi");
extern char far_jump[], near_jump[], no_shadow_stack[], boost[], marked_boost[], goes_on[];
extern void start_fiber(void (*body)(void), void *top, void *return_address);

static void *back[5], *pcs[MAX_FRAMES];
static struct fuw_trace trace;

static FRAME void body(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		trace = (struct fuw_trace){.size = sizeof trace, .pcs = pcs, .max = MAX_FRAMES};
		WATCHED(EXPECT(fuw_capture(&trace) == 0));
	}
	__builtin_longjmp(back, 1);
}

static FRAME bool ends_at(void *return_address)
{
	static char *stack;

	if (!stack) {
		stack = guarded(64 * KIB);
		memset(stack, 0x55, 64 * KIB);
	}
	if (!__builtin_setjmp(back))
		start_fiber(body, stack + 32 * KIB, return_address);
	return trace.stop == FUW_STOP_COMPLETE && trace.count == 2 && pcs[1] == return_address;
}

void test(void)
{
	EXPECT(ends_at(far_jump) && ends_at(near_jump));
	EXPECT(ends_at(boost) && ends_at(marked_boost));
	EXPECT(!ends_at(no_shadow_stack) && !ends_at(goes_on));
}
