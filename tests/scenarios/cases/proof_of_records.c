/*
 * Code that keeps frame pointers but has no rules, inside a module and outside. Its true callers are found, and no
 * frame is taken from rubbish, from forged records or from records that are no longer in use.
 */
// needs: api step glibc
// once
#include <ucontext.h>

#include "tests/scenarios/harness/step.h"

/*
 * in_module is framed_snippet without its CFI. interpreted() pushes its own return address and jumps, as HotSpot's
 * interpreter does.
 */
__asm__(".text\n"
	"in_module: mov %rdi, %rax; mov (%rsp), %rdi; push %rbp; mov %rsp, %rbp; push $0; push $0\n"
	"test %rsi, %rsi; cmovnz %rsi, %rbp; call *%rax; add $16, %rsp; pop %rbp; ret\n"
	"stepped: push %rbp; mov %rsp, %rbp; call leaf; call framed_leaf; pop %rbp; ret\n"
	"leaf: nop; ret\n"
	"framed_leaf: push %rbp; mov %rsp, %rbp; push %rbx; nop; leave; ret\n"
	".fill 8, 1, 0x90; any_function: .cfi_startproc; ret; .cfi_endproc\n"
	".section .rodata\n"
	"interpreted: push %rbp; mov %rsp, %rbp; mov %rdi, %rax; mov 8(%rbp), %rdi; push %rdi; push %rdi\n"
	"lea resumed(%rip), %rcx; push %rcx; jmp 1f; .fill 8, 1, 0x90\n"
	"resumed: mov -16(%rbp), %rcx; leave; ret\n"
	"1: push %rbp; mov %rsp, %rbp; call *%rax; pop %rbp; ret\n"
	"interpreted_end:\n"
	".text");
extern shim in_module;
extern void stepped(void), any_function(void);
extern const uint8_t interpreted[], resumed[], interpreted_end[];

enum { RECORDS = 64, TRIALS = 3000, DEEP = 3000 };

static void *pcs[MAX_FRAMES];
static uint8_t flags[MAX_FRAMES];
static shim *volatile subject, *volatile generated, *volatile interpreter;
static uint32_t refusal;
static uint64_t seed = 1;

static inline __attribute__((always_inline)) struct fuw_trace capture(size_t max, size_t skip, uint32_t options)
{
	struct fuw_trace trace = {
		.size = sizeof trace, .pcs = pcs, .flags = flags, .max = max, .skip = skip, .options = options};

	WATCHED(EXPECT(fuw_capture(&trace) == 0));
	return trace;
}

static FRAME void expect_caller(void *caller)
{
	struct fuw_trace trace = capture(MAX_FRAMES, 0, 0);

	EXPECT(trace.stop == FUW_STOP_COMPLETE && pcs[2] == caller && !flags[1] && flags[2] == FUW_FRAME_FALLBACK);
	trace = capture(3, 0, 0);
	EXPECT(trace.stop == FUW_STOP_FULL && trace.count == 3 && pcs[2] == caller);
	trace = capture(1, 2, 0);
	EXPECT(trace.stop == FUW_STOP_FULL && trace.count == 1 && pcs[0] == caller);
	trace = capture(MAX_FRAMES, 0, FUW_OPTION_NO_FALLBACK);
	EXPECT(trace.stop == refusal && trace.count == 2);
}

/* A lack of room must not let a frame through that a longer walk would take back. */
static FRAME void expect_no_caller(void *caller)
{
	(void)caller;
	for (size_t max = 3; max <= MAX_FRAMES; max *= 4) {
		const struct fuw_trace trace = capture(max, 0, 0);

		EXPECT(trace.stop == refusal && trace.count == 2);
		WATCHED(EXPECT(fuw_backtrace(pcs, max) == 2));
	}
	EXPECT(capture(4, 2, 0).count == 0);
}

static uint64_t draw(uint64_t limit)
{
	seed = seed * 6364136223846793005U + 1442695040888963407U;
	return (seed >> 24) % limit;
}

/* The records hold real return addresses, of code with rules and without, but no link leads to a frame that is live. */
static FRAME void refuse_forged(void)
{
	_Alignas(16) void *records[2 * RECORDS + 32] = {0};
	void *const addresses[] = {with_frame_pointer_return,
				   (char *)in_module + 24,
				   (char *)generated + 24,
				   (char *)interpreter + (resumed - interpreted),
				   records,
				   UNMAPPED};

	for (int trial = 0; trial < TRIALS; trial++) {
		for (size_t i = 0; i < RECORDS; i++) {
			void *const links[] = {NULL, UNMAPPED, &records[2 * draw(RECORDS)],
					       (char *)&records[2 * i] + 20};

			records[2 * i] = draw(16) ? &records[2 * i + 2] : links[draw(COUNT(links))];
			records[2 * i + 1] = addresses[draw(draw(16) ? 4 : COUNT(addresses))];
		}
		subject(expect_no_caller, &records[2 * draw(RECORDS)]);
	}
}

static void **volatile stale;

static FRAME void leave_records(int depth)
{
	stale = __builtin_frame_address(0);
	if (depth)
		leave_records(depth - 1);
	__asm__ volatile("");
}

/* The frames of leave_records() are now inside the array. Where they met the live frames, they have been overwritten.
 */
static FRAME void refuse_stale(bool is_overwritten)
{
	void *volatile room[512];

	__asm__ volatile("" : : "r"(room) : "memory");
	NEED(stale > (void **)room && stale < (void **)room + COUNT(room));
	for (size_t i = COUNT(room) - 16; is_overwritten && i < COUNT(room); i++)
		room[i] = (void *)0x1234;
	subject(expect_no_caller, stale);
}

static FRAME void try_subject(shim *code, uint32_t stop)
{
	ENTER();
	subject = code;
	refusal = stop;
	subject(checking_callee, NULL);
	subject(expect_caller, NULL);
	refuse_forged();
	leave_records(40);
	refuse_stale(true);
	LEAVE();
}

/* Each of these can end a fiber, but a stack holds many that do not. */
static FRAME void refuse_weak_ends(void)
{
	void *const ends[] = {NULL, (void *)any_function};

	for (size_t i = 0; i < COUNT(ends); i++) {
		_Alignas(16) void *records[] = {&records[2], with_frame_pointer_return, NULL, ends[i]};

		subject(expect_no_caller, records);
	}
}

static FRAME void fiber_body(void)
{
	refuse_weak_ends();
	subject(expect_caller, NULL);
	__asm__ volatile("");
}

static FRAME void try_on_fiber(void)
{
	static ucontext_t fiber, back;

	NEED(getcontext(&fiber) == 0);
	fiber.uc_stack = (stack_t){.ss_sp = guarded(64 * KIB), .ss_size = 64 * KIB};
	fiber.uc_link = &back;
	makecontext(&fiber, fiber_body, 0);
	NEED(swapcontext(&back, &fiber) == 0);
}

static FRAME void below_interpreter(void *caller)
{
	const struct fuw_trace trace = capture(MAX_FRAMES, 0, 0);

	EXPECT(trace.stop == FUW_STOP_COMPLETE && pcs[3] == caller);
	EXPECT(pcs[2] == (char *)interpreter + (resumed - interpreted));
}

static int depth_left = DEEP;

/* The proof looks only so far ahead. */
static FRAME void recurse(void *caller)
{
	if (depth_left--) {
		subject(recurse, NULL);
		return;
	}

	const struct fuw_trace trace = capture(8, 0, 0);

	EXPECT(trace.stop == FUW_STOP_FULL && trace.count == 8 && pcs[2] == caller && pcs[6] == caller);
}

FRAME void test(void)
{
	const struct snippet planting = {.code = interpreted, .size = (uint64_t)(interpreted_end - interpreted)};

	ENTER();
	generated = emit(&framed_snippet, guarded(PAGE));
	interpreter = emit(&planting, guarded(PAGE));
	try_subject(generated, FUW_STOP_UNKNOWN_CODE);
	try_subject(in_module, FUW_STOP_NO_RULE);
	leave_records(40);
	refuse_stale(false);
	refuse_weak_ends();
	try_on_fiber();
	subject(recurse, NULL);
	interpreter(below_interpreter, NULL);
	EXPECT(step_through(stepped, (struct stepping){0}) > 12);
	LEAVE();
}
