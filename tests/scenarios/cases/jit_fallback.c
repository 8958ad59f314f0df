/* The checked fallback through code that nobody registered: its flag, its switch, and each of its checks. */
// needs: api
// aarch64: -fno-omit-frame-pointer
#include "tests/scenarios/harness/harness.h"

static void *pcs[MAX_FRAMES];
static uint8_t flags[MAX_FRAMES];

static inline __attribute__((always_inline)) struct fuw_trace capture(const void *uc, uint32_t options)
{
	struct fuw_trace trace = {
		.size = sizeof trace, .pcs = pcs, .flags = flags, .max = MAX_FRAMES, .context = uc, .options = options};

	EXPECT(fuw_capture(&trace) == 0);
	return trace;
}

/* The generated frame is number `generated`. Only the one after it may be flagged, and is absent without fallback. */
static inline __attribute__((always_inline)) void check_flags(const void *uc, size_t generated, const void *caller)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct fuw_trace trace = capture(uc, 0);

		EXPECT(trace.count > generated + 2 && pcs[generated + 1] == caller);
		for (size_t i = 0; i < trace.count; i++)
			EXPECT(!(flags[i] & FUW_FRAME_FALLBACK) == (i != generated + 1));
		trace = capture(uc, FUW_OPTION_NO_FALLBACK);
		EXPECT(trace.count == generated + 1 && trace.stop == FUW_STOP_UNKNOWN_CODE);
	}
}

static FRAME void below_generated_code(void *shim_return)
{
	check_flags(NULL, 1, shim_return);
}

static FRAME void in_generated_leaf(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info;
	PUSH(shim_caller);
	CHECK_SIGNAL(uc, "a generated leaf");
	POP(1);
	check_flags(uc, 0, shim_caller);
	RESUME_AFTER_TRAP(uc);
}

/* Nothing tells a leaf from the body of the framed function before it, so its caller may be omitted, but no other. */
static FRAME void in_doubtful_leaf(int signo, siginfo_t *info, void *uc)
{
	size_t outer = chain.count;

	(void)signo, (void)info;
	capture(uc, 0);
	if (pcs[1] == shim_caller)
		PUSH(shim_caller);
	CHECK_SIGNAL(uc, "a leaf after framed code");
	chain.count = outer;
	RESUME_AFTER_TRAP(uc);
}

/* Has a frame pointer, which would lead past this function if the leaf's own return address were not tried first. */
static FRAME void call_leaf(shim *leaf)
{
	ENTER();
	NEED(__builtin_frame_address(0));
	leaf((shim_callee *)call_pointer_return, (void *)&shim_caller);
	LEAVE();
}

static FRAME void refuse_frame_pointer(shim *code, void *frame_pointer, const char *where)
{
	ENTER();
	shim_where = where;
	shim_stops = STOP(UNKNOWN_CODE);
	code(checking_callee, frame_pointer);
	LEAVE();
}

/* Data can look as if it followed a call: on x86-64, one pointer in 256 does. */
static FRAME void refuse_data(shim *code)
{
#ifdef __x86_64__
	const uintptr_t call = (uintptr_t)0xe8 << 24;
#else
	const uintptr_t call = (uintptr_t)0x94000000 << 32;
#endif
	const uintptr_t on_stack[2] = {call};
	_Alignas(16) const void *record[2] = {NULL, &on_stack[1]};

	ENTER();
	refuse_frame_pointer(code, record, "an address on the stack");
#ifdef __x86_64__
	uintptr_t *const object = (uintptr_t *)guarded(PAGE);

	object[0] = ((uintptr_t)object & ~(uintptr_t)0xff000000) | call;
	record[1] = &object[1];
	refuse_frame_pointer(code, record, "an address that follows a pointer");
#endif
	LEAVE();
}

FRAME void test(void)
{
	char *page = guarded(PAGE);
	shim *framed = emit(&framed_snippet, page), *leaf = emit(&leaf_snippet, guarded(PAGE));
	void **off_stack = (void **)guarded(PAGE), **below = (void **)(STACK_POINTER() - 64 * KIB);
	_Alignas(16) void *no_call[2] = {NULL, with_frame_pointer_return + 4};
	_Alignas(16) void *data[2] = {NULL, pcs};

	ENTER();
	framed(below_generated_code, NULL);
	on_signal(SIGTRAP, in_generated_leaf, 0);
	call_leaf(leaf);
	call_leaf(emit(&spilling_snippet, guarded(PAGE))); /* an old return address is no caller */
	on_signal(SIGTRAP, in_doubtful_leaf, 0);
	call_leaf(emit(&leaf_snippet, page + 256));

	off_stack[1] = call_pointer_return;
	refuse_frame_pointer(framed, off_stack, "a frame that is not on the stack");
	refuse_frame_pointer(framed, below, "a frame below the stack pointer");
	refuse_frame_pointer(framed, no_call, "an address that follows no call");
	refuse_frame_pointer(framed, data, "an address of data");
	refuse_data(framed);
	refuse_frame_pointer(framed, UNMAPPED, "an unmapped frame");
	refuse_frame_pointer(framed, NON_CANONICAL, "a non-canonical frame");
	LEAVE();
}
