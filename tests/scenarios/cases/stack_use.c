/* No kind of capture takes more than 3 KiB of stack, on any path: the stack is painted first, and looked at after. */
// needs: api plain
// plugin: hop hop.c -Wl,--build-id
#include <stdio.h>

#include "tests/scenarios/harness/harness.h"

enum { LIMIT = 3 * KIB, PAINTED = 16 * KIB, PAINT = 0xa5 };
enum kind { PLAIN, FULL_FORM, WITH_SPS, DEPOT, KINDS };

static enum kind kind;
static const void *context;
static shim *plugin_hop;
static void (*plugin_call)(shim *code, shim_callee *callee);
static struct fuw_depot *depot;
static ptrdiff_t most;

static FRAME void measure(void *unused)
{
	static void *pcs[MAX_FRAMES];
	static uintptr_t sps[MAX_FRAMES];
	static uint8_t flags[MAX_FRAMES];
	static struct fuw_trace trace;

	(void)unused;
	trace = (struct fuw_trace){.size = sizeof trace, .pcs = pcs, .max = MAX_FRAMES, .skip = 1, .context = context};
	trace.options = FUW_OPTION_HASH;
	trace.sps = kind == WITH_SPS ? sps : NULL;
	trace.flags = kind == WITH_SPS ? flags : NULL;
	for (int round = 0; round < ROUNDS; round++) {
		volatile uint8_t *top = (uint8_t *)STACK_POINTER(), *lowest = top - PAINTED;

		for (volatile uint8_t *byte = lowest; byte < top; byte++)
			*byte = PAINT;
		if (kind == DEPOT)
			fuw_depot_capture(depot, MAX_FRAMES);
		else if (kind != PLAIN)
			fuw_capture(&trace);
		else if (context)
			fuw_backtrace_context(context, pcs, MAX_FRAMES);
		else
			fuw_backtrace(pcs, MAX_FRAMES);
		while (*lowest == PAINT)
			lowest++;
		most = top - lowest > most ? top - lowest : most;
	}
}

static void measure_here(void)
{
	measure(NULL);
}

#ifdef __x86_64__
/* It keeps a record but has no CFI, and an old return address lies in its frame. The walker looks into both calls. */
__asm__(".text\n"
	"with_bare_record: push %rbp; mov %rsp, %rbp; call 1f; 1: push (%rsp); call *%rdi; leave; ret");
#else
__asm__(".text\n"
	"with_bare_record: stp x29, x30, [sp, -16]!; mov x29, sp; bl 1f; 1: str x30, [sp, -16]!; blr x0\n"
	"mov sp, x29; ldp x29, x30, [sp], 16; ret");
#endif
extern __attribute__((visibility("hidden"))) void with_bare_record(shim_callee *callee);

static void measure_hardest(void)
{
	with_bare_record(measure);
	with_expression(measure);
	plugin_hop(measure, NULL);
	call_pointer(NULL);
}

static void on_fault(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info;
	measure(NULL);
	context = uc;
	measure(NULL);
	context = NULL;
	CONTEXT_PC(uc) = (intptr_t)call_pointer_return;
	CONTEXT_SP(uc) += CALL_PUSHES;
}

static void report(const char *path)
{
	dprintf(STDOUT_FILENO, "kind %d, %s: %td bytes\n", kind, path, most);
	EXPECT(most > 0 && most <= LIMIT);
	most = 0;
}

static void *measure_paths(void *arg)
{
	char *page = guarded(PAGE);
	shim *generated;

	measure(NULL);
	report("first capture");
	with_expression(measure);
	report("expression");
	plugin_hop(measure, NULL);
	report("plugin");
	call_pointer(NULL);
	report("signal frame and NULL call");
	with_frame_pointer(measure, guarded(PAGE) - 64);
	report("damage");
	generated = emit(&framed_snippet, page);
	generated(measure, NULL);
	report("fallback");
	with_bare_record(measure);
	report("fallback inside a module");
	plugin_call(generated, measure);
	report("fallback into a plugin");
	EXPECT(register_with_rules(&small_snippet, page, NULL) == 0);
	emit(&small_snippet, page)(measure, NULL);
	report("registered code");
	on_stack(measure_here, guarded(64 * KIB) + 64 * KIB);
	report("fiber");
	on_stack(measure_hardest, guarded(128 * KIB) + 128 * KIB);
	report("the same paths on a fiber");

	char *const registered = guarded(128 * KIB);

	EXPECT(fuw_stack_register(registered, 128 * KIB) == 0);
	on_stack(measure_hardest, registered + 128 * KIB);
	report("and on a registered one");
	return arg;
}

static void *measure_in_thread(void *arg)
{
	in_thread(measure_paths, arg);
	return arg;
}

void test(void)
{
	plugin_hop = (shim *)load("./hop.so", "hop", NULL);
	plugin_call = (void (*)(shim *, shim_callee *))load("./hop.so", "relay", NULL);
	depot = fuw_depot_create(256 * KIB);
	NEED(depot);
	on_signal(SIGSEGV, on_fault, 0);
	for (kind = PLAIN; kind < KINDS; kind++) {
		in_child(measure_paths, NULL);
		in_child(measure_in_thread, NULL);
	}
}
