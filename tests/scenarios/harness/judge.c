/* Runs a case, and holds its traces against the calls that really ran. */
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "tests/scenarios/harness/harness.h"

enum { MAX_STARTUP_FRAMES = 3, START_SIZE = 64, SHOWN_FRAMES = 40 };

struct segment {
	uintptr_t start, size;
};

extern char _start[];
extern void __asan_init(void) __attribute__((weak));

__thread volatile struct chain chain;
__thread volatile int tracing;
static struct segment libc, threads, loader, sanitizer; /* before glibc 2.34, threads have their own library */

void pass(void)
{
	_exit(write(STDOUT_FILENO, "pass\n", 5) != 5);
}

void fail(const char *format, ...)
{
	va_list arguments;

	tracing = 0;
	va_start(arguments, format);
	vdprintf(STDOUT_FILENO, format, arguments);
	va_end(arguments);
	dprintf(STDOUT_FILENO, "\n");
	_exit(1);
}

void expect_at_most(long value, long limit, const char *what)
{
	if (value > limit)
		fail("wrong: %s is %ld, above %ld", what, value, limit);
}

static bool holds(const struct segment *segment, const void *pc)
{
	return (uintptr_t)pc - segment->start < segment->size;
}

bool is_in_libc(const void *pc)
{
	return holds(&libc, pc) || holds(&threads, pc);
}

bool is_system_code(const void *pc)
{
	return is_in_libc(pc) || holds(&loader, pc) || holds(&sanitizer, pc) ||
	       (uintptr_t)pc - (uintptr_t)_start < START_SIZE;
}

static const char *fault_in_startup(const struct trace *trace, size_t first)
{
	size_t left = trace->count - first;

	if (!left)
		return chain.optional || chain.bare || !LIBC_HAS_RULES ? NULL : "start-up frames are missing";
	if (chain.bare || left > MAX_STARTUP_FRAMES)
		return "invented frames";
	for (size_t i = first; i < trace->count; i++)
		if (!is_system_code(trace->pcs[i]))
			return "invented frames";
	return NULL;
}

const char *fault_in(const struct trace *trace)
{
	size_t i = trace->before != NULL, left = chain.count;

	if (trace->count > MAX_FRAMES || !trace->count)
		return "impossible count";
	if (trace->before && ((char *)trace->pcs[0] <= trace->before || (char *)trace->pcs[0] > trace->after))
		return "pcs[0] is not the call that captured";
	for (; left > chain.optional; left--) {
		void *real = chain.pc[left - 1];

		if (real == SYSTEM_FRAMES) {
			while (i < trace->count && is_system_code(trace->pcs[i]))
				i++;
		} else if (i == trace->count) {
			return "the trace ends early";
		} else if (trace->pcs[i++] != real && real != ANY_FRAME) {
			return "a frame differs from the real one";
		}
	}
	for (; left && i < trace->count; left--)
		i += trace->pcs[i] == chain.pc[left - 1];
	return fault_in_startup(trace, i);
}

void expect_trace(const struct trace *trace, const char *where)
{
	const char *fault = fault_in(trace);
	size_t own = trace->before != NULL;

	if (!fault)
		return;
	tracing = 0;
	for (size_t i = 0; i < SHOWN_FRAMES && (i < trace->count || i < chain.count + own); i++)
		dprintf(STDOUT_FILENO, "#%-2zu got %-18p real %p\n", i, i < trace->count ? trace->pcs[i] : NULL,
			i >= own && i - own < chain.count ? chain.pc[chain.count - 1 - (i - own)] : NULL);
	fail("wrong: %s (%s, from %s)", fault, where, own ? "a call" : "a context");
}

static int find_system_code(struct dl_phdr_info *module, size_t size, void *pc_in_libc)
{
	(void)size;
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *header = &module->dlpi_phdr[i];
		struct segment segment = {module->dlpi_addr + header->p_vaddr, header->p_memsz};

		if (header->p_type != PT_LOAD || !(header->p_flags & PF_X))
			continue;
		if (holds(&segment, pc_in_libc))
			libc = segment;
		if (strstr(module->dlpi_name, "/libpthread.so"))
			threads = segment;
		if (holds(&segment, (void *)__asan_init))
			sanitizer = segment;
		if (module->dlpi_addr && module->dlpi_addr == getauxval(AT_BASE))
			loader = segment;
	}
	return 0;
}

int main(void)
{
	dl_iterate_phdr(find_system_code, __builtin_return_address(0));
#ifdef ADAPTER_WARM_UP
	/* glibc's backtrace() allocates on first use, which would hide all else that a case looks for. */
	void *ignored[4];

	TRACE(ignored, COUNT(ignored));
#endif
	ENTER();
	test();
	pass();
}
