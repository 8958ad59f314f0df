#include "tests/compat/shapes.h"

#include "tests/compat/expect.h"

#include <signal.h>

ucontext_t *interrupted_context;
static visitor *in_handler;
static volatile long sink;

static APART void with_registers(int depth, visitor *visit)
{
	const long a = sink + depth, b = sink + 2, c = sink + 3, d = sink + 4, e = sink + 5, f = sink + 6;

	descend(depth, visit);
	sink = a, sink = b, sink = c, sink = d, sink = e, sink = f;
}

static APART void with_frame_pointer(int depth, visitor *visit)
{
	volatile char bytes[depth % 50 + 1];

	bytes[0] = 0;
	descend(depth, visit);
	sink += bytes[0];
}

static APART void with_large_frame(int depth, visitor *visit)
{
	volatile char bytes[40000];

	bytes[0] = 0;
	descend(depth, visit);
	sink += bytes[0];
}

static void clean_up(const int *value)
{
	sink += *value;
}

static APART void with_cleanup(int depth, visitor *visit)
{
	const int value __attribute__((cleanup(clean_up))) = depth;

	descend(value, visit);
}

/* Its frame is found through a register that only the full CFI follows. */
void with_frame_in_register(int depth, visitor *visit);
__asm__(".text; .type with_frame_in_register, %function; with_frame_in_register: .cfi_startproc\n"
#ifdef __x86_64__
	"push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16; mov %rsp, %rbx; .cfi_def_cfa_register rbx\n"
	"sub $32, %rsp; call descend; mov %rbx, %rsp; .cfi_def_cfa_register rsp; pop %rbx; .cfi_def_cfa_offset 8\n"
#else
	"stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x19, -16; .cfi_offset x30, -8\n"
	"mov x19, sp; .cfi_def_cfa_register x19; sub sp, sp, 32; bl descend; mov sp, x19; ldp x19, x30, [sp], 16\n"
#endif
	"ret; .cfi_endproc; .size with_frame_in_register, . - with_frame_in_register");

APART void descend(int depth, visitor *visit)
{
	if (!depth)
		visit();
	else if (depth % 31 == 0)
		with_frame_in_register(depth - 1, visit);
	else if (depth % 23 == 0)
		with_large_frame(depth - 1, visit);
	else if (depth % 7 == 0)
		with_cleanup(depth - 1, visit);
	else if (depth % 3 == 0)
		with_frame_pointer(depth - 1, visit);
	else
		with_registers(depth - 1, visit);
	sink++;
}

static void handle(int signo, siginfo_t *info, void *context)
{
	(void)signo, (void)info;
	interrupted_context = context;
	in_handler();
	interrupted_context = NULL;
}

static void raise_signal(void)
{
	raise(SIGUSR1);
}

void descend_and_raise(int depth, visitor *visit)
{
	in_handler = visit;
	sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO}, NULL);
	descend(depth, raise_signal);
}
