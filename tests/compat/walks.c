/* Every entry point against libgcc's own unwinder, in one process that has no libunwind. */
#include "tests/compat/expect.h"
#include "tests/compat/libunwind_api.h"
#include "tests/compat/shapes.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <string.h>
#include <unwind.h>

#ifdef __x86_64__
static const int callee_saved[] = {3, 6, 12, 13, 14, 15};
enum { SIGNAL_FRAME_LEAD = 0 };
#else
static const int callee_saved[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
enum { SIGNAL_FRAME_LEAD = 1 }; /* libunwind marks the trampoline there, and not the interrupted frame */
#endif

/* AddressSanitizer puts a function of its own around backtrace(). */
#ifdef __SANITIZE_ADDRESS__
enum { WRAPPERS = 1 };
#elif defined(__clang__)
enum { WRAPPERS = __has_feature(address_sanitizer) };
#else
enum { WRAPPERS = 0 };
#endif

enum { MAX = 256, SAVED = sizeof callee_saved / sizeof *callee_saved };

struct frame {
	uintptr_t pc, sp, start, lsda, interrupted, saved[SAVED];
};

struct unwinder {
	__typeof__(_Unwind_Backtrace) *backtrace;
	__typeof__(_Unwind_GetIP) *ip;
	__typeof__(_Unwind_GetIPInfo) *ip_info;
	__typeof__(_Unwind_GetCFA) *cfa;
	__typeof__(_Unwind_GetGR) *reg;
	__typeof__(_Unwind_GetRegionStart) *start;
	__typeof__(_Unwind_GetLanguageSpecificData) *lsda;
	struct frame frames[MAX];
	int count;
};

static struct unwinder libgcc, ours = {.backtrace = _Unwind_Backtrace,
				       .ip = _Unwind_GetIP,
				       .ip_info = _Unwind_GetIPInfo,
				       .cfa = _Unwind_GetCFA,
				       .reg = _Unwind_GetGR,
				       .start = _Unwind_GetRegionStart,
				       .lsda = _Unwind_GetLanguageSpecificData};

/* libgcc's frames, without the last, whose pc is 0. */
static int depth;
static const struct frame *const truth = libgcc.frames;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *argument)
{
	struct unwinder *const unwinder = argument;
	struct frame *const frame = &unwinder->frames[unwinder->count++];
	int interrupted = -1;

	*frame = (struct frame){.pc = unwinder->ip_info(context, &interrupted)};
	EXPECT(unwinder->count < MAX && frame->pc == unwinder->ip(context));
	if (!frame->pc)
		return _URC_NO_REASON;
	frame->interrupted = interrupted;
	frame->sp = unwinder->cfa(context);
#ifdef __aarch64__
	/* There libgcc gives the address of the saved registers instead. */
	if (interrupted && unwinder == &libgcc)
		frame->sp = interrupted_context->uc_mcontext.sp;
#endif
	frame->start = unwinder->start(context);
	frame->lsda = (uintptr_t)unwinder->lsda(context);
	for (int i = 0; i < SAVED; i++)
		frame->saved[i] = unwinder->reg(context, callee_saved[i]);
	return _URC_NO_REASON;
}

/* Where a trampoline has no FDE, libgcc still shows the function of the frame before. */
static int is_trampoline(int index)
{
	return truth[index + 1].interrupted != 0;
}

static void expect_pcs(void **pcs, int count, int first)
{
	EXPECT(count == depth - first);
	for (int i = first ? 0 : 1; i < count; i++)
		EXPECT((uintptr_t)pcs[i] == truth[first + i].pc);
}

/* Registers are asked for at every stride'th frame. */
static void expect_cursor(unw_cursor_t *start, int index, int stride)
{
	unw_cursor_t cursors[2] = {*start}, *cursor = cursors;
	const int first = index;
	unw_proc_info_t info;
	unw_word_t value;

	for (;; index++) {
		EXPECT(unw_get_reg(cursor, UNW_REG_IP, &value) == 0 && (value == truth[index].pc || !index));
		EXPECT(unw_get_reg(cursor, UNW_REG_SP, &value) == 0 && value == truth[index].sp);
		EXPECT(index == first ||
		       unw_is_signal_frame(cursor) == (int)truth[index + SIGNAL_FRAME_LEAD].interrupted);
		for (int i = 0; index && index % stride == 0 && i < SAVED; i++)
			EXPECT(unw_get_reg(cursor, callee_saved[i], &value) == 0 && value == truth[index].saved[i]);
		EXPECT(unw_get_reg(cursor, 0, &value) ==
			       (index == first || truth[index].interrupted ? 0 : -UNW_EBADREG) ||
		       stride > 1);
		EXPECT(unw_get_reg(cursor, -1, &value) == -UNW_EBADREG &&
		       unw_get_reg(cursor, 99, &value) == -UNW_EBADREG);
		EXPECT(is_trampoline(index) || (unw_get_proc_info(cursor, &info) == 0 &&
						info.start_ip == truth[index].start && info.lsda == truth[index].lsda));
		EXPECT(unw_set_reg(cursor, callee_saved[0], 0) == -UNW_EINVAL && unw_resume(cursor) == -UNW_EINVAL);

		/* Goes on with a copy, and spoils what was copied. */
		unw_cursor_t *const copy = cursor == cursors ? cursors + 1 : cursors;

		*copy = *cursor;
		memset(cursor, 0xa5, sizeof *cursor);
		cursor = copy;
		if (index == depth - 1)
			break;
		EXPECT(unw_step(cursor) > 0);
	}
	EXPECT(unw_step(cursor) == 0 && unw_step(cursor) == 0);
}

static void compare_from_signal(void)
{
	void *pcs[MAX];
	unw_cursor_t cursor;
	int first = 0;

	while (!truth[first].interrupted)
		first++;
	expect_pcs(pcs, unw_backtrace2(pcs, MAX, interrupted_context, UNW_INIT_SIGNAL_FRAME), first);
	expect_pcs(pcs, unw_backtrace2(pcs, MAX, interrupted_context, 0), first);
	EXPECT(unw_init_local2(&cursor, interrupted_context, UNW_INIT_SIGNAL_FRAME) == 0);
	expect_cursor(&cursor, first, 1);
	EXPECT(unw_init_local(&cursor, interrupted_context) == 0);
	expect_cursor(&cursor, first, 5);
}

static APART void compare(void)
{
	void *pcs[MAX];
	unw_context_t context;
	unw_cursor_t cursor;

	libgcc.count = ours.count = 0;
	EXPECT(libgcc.backtrace(note_frame, &libgcc) == _URC_END_OF_STACK);
	EXPECT(ours.backtrace(note_frame, &ours) == _URC_END_OF_STACK);
	depth = libgcc.count - 1;
	EXPECT(ours.count == libgcc.count && ours.frames[0].sp == truth[0].sp && !truth[depth].pc);
	for (int i = 1; i <= depth; i++) {
		if (i < depth && is_trampoline(i))
			ours.frames[i].start = truth[i].start, ours.frames[i].lsda = truth[i].lsda;
		EXPECT(memcmp(&ours.frames[i], &truth[i], sizeof *truth) == 0);
	}
	expect_pcs(pcs + WRAPPERS, backtrace(pcs, MAX) - WRAPPERS, 0);
	expect_pcs(pcs, unw_backtrace(pcs, MAX), 0);
	expect_pcs(pcs, unw_backtrace2(pcs, MAX, NULL, 0), 0);
	unw_getcontext(&context);
	expect_pcs(pcs, unw_backtrace2(pcs, MAX, &context, 0), 0);
	EXPECT(unw_init_local(&cursor, &context) == 0);
	expect_cursor(&cursor, 0, 1);
	expect_cursor(&cursor, 0, MAX);
	if (interrupted_context)
		compare_from_signal();
}

static void *compare_shapes(void *result)
{
	for (int levels = 0; levels < 70; levels++) {
		descend(levels, compare);
		descend_and_raise(levels, compare);
	}
	return result;
}

static _Unwind_Reason_Code stop_at_once(struct _Unwind_Context *context, void *calls)
{
	(void)context;
	++*(int *)calls;
	return _URC_END_OF_STACK;
}

static APART void try_limits(void)
{
	void *pcs[3] = {NULL, NULL, pcs};
	unw_context_t context;
	unw_cursor_t cursor;
	unw_word_t offset = 0, pc = 0;
	char name[32];
	int calls = 0;

	unw_getcontext(&context);
	for (int size = -1; size <= 2; size++) {
		const int count = size < 0 ? 0 : size;

		EXPECT(backtrace(pcs, size) == count && unw_backtrace(pcs, size) == count);
		EXPECT(unw_backtrace2(pcs, size, &context, 0) == count && pcs[2] == pcs && !(count < 2 && pcs[count]));
	}
	EXPECT(_Unwind_Backtrace(stop_at_once, &calls) == _URC_FATAL_PHASE1_ERROR && calls == 1);
	EXPECT(unw_init_local2(&cursor, &context, 2) == -UNW_EINVAL && unw_init_local2(&cursor, &context, 0) == 0);
	EXPECT(unw_get_proc_name(&cursor, name, sizeof "try_limits", &offset) == 0 && !strcmp(name, "try_limits"));
	EXPECT(unw_get_reg(&cursor, UNW_REG_IP, &pc) == 0 && pc == (uintptr_t)try_limits + offset);
	EXPECT(unw_get_proc_name(&cursor, name, sizeof "try_limit", NULL) == -UNW_ENOMEM && !strcmp(name, "try_limit"));
	EXPECT(unw_get_proc_name(&cursor, NULL, 0, NULL) == -UNW_ENOMEM);

	/* A context of garbage gives its own frame, and an error. */
	memset(&context, 0x10, sizeof context);
	EXPECT(unw_init_local(&cursor, &context) == 0 && unw_get_proc_name(&cursor, name, sizeof name, NULL) < 0);
	EXPECT(unw_step(&cursor) < 0 && unw_backtrace2(pcs, 2, &context, UNW_INIT_SIGNAL_FRAME) == 1);
}

int main(void)
{
	void *const library = dlopen("libgcc_s.so.1", RTLD_NOW);
	pthread_t thread;

	EXPECT(library);
	libgcc.backtrace = dlsym(library, "_Unwind_Backtrace");
	libgcc.ip = dlsym(library, "_Unwind_GetIP");
	libgcc.ip_info = dlsym(library, "_Unwind_GetIPInfo");
	libgcc.cfa = dlsym(library, "_Unwind_GetCFA");
	libgcc.reg = dlsym(library, "_Unwind_GetGR");
	libgcc.start = dlsym(library, "_Unwind_GetRegionStart");
	libgcc.lsda = dlsym(library, "_Unwind_GetLanguageSpecificData");
	EXPECT(libgcc.backtrace && libgcc.backtrace != ours.backtrace);
	compare_shapes(NULL);
	EXPECT(pthread_create(&thread, NULL, compare_shapes, NULL) == 0 && pthread_join(thread, NULL) == 0);
	try_limits();
	return 0;
}
