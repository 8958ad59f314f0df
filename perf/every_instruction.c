/*
 * Preloaded into a single-threaded x86-64 program: single-steps it in bursts, and takes a stack after every
 * instruction. The right answer uses no unwind data. Each call that is stepped over leaves its return address on a
 * list; the trace must start with that list, and end in the entry code of the program or its loader.
 *
 * STEPS is the number of instructions to check. With GLIBC set, backtrace() is checked instead of ours. One line is
 * appended to the file REPORT.
 */
#include <errno.h>
#include <execinfo.h>
#include <fastunwind.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <ucontext.h>

enum { MAX_FRAMES = 2048, BURST = 10000, TRAP_FLAG = 0x100, LONGEST_INSTRUCTION = 15, ENTRY_SIZE = 128 };

struct call {
	uintptr_t slot, returns_to;
};

static struct call calls[MAX_FRAMES];
static void *pcs[MAX_FRAMES];
static size_t depth, budget, burst_left, checked, wrong;
static uintptr_t last_pc, last_sp, entry, loader_entry;
static bool uses_glibc;
static const char *report_path;

static void follow_calls(uintptr_t pc, uintptr_t sp)
{
	const uintptr_t top = *(const uintptr_t *)sp;

	while (depth && calls[depth - 1].slot < sp)
		depth--;
	if (sp == last_sp - 8 && top - last_pc - 1 < LONGEST_INSTRUCTION && top != pc && depth < MAX_FRAMES)
		calls[depth++] = (struct call){sp, top};
	last_pc = pc;
	last_sp = sp;
}

/* False while a throw or a longjmp is rewriting return addresses. */
static bool stack_is_settled(void)
{
	for (size_t i = 0; i < depth; i++)
		if (*(const uintptr_t *)calls[i].slot != calls[i].returns_to)
			return false;
	return true;
}

static bool trace_is_right(uintptr_t pc)
{
	const size_t count = uses_glibc ? (size_t)backtrace(pcs, MAX_FRAMES) : fuw_backtrace(pcs, MAX_FRAMES);
	size_t first = 0;

	while (first < count && (uintptr_t)pcs[first] != pc)
		first++;
	if (first + depth >= count)
		return false;
	for (size_t i = 0; i < depth; i++)
		if ((uintptr_t)pcs[first + 1 + i] != calls[depth - 1 - i].returns_to)
			return false;
	return (uintptr_t)pcs[count - 1] - entry < ENTRY_SIZE || (uintptr_t)pcs[count - 1] - loader_entry < ENTRY_SIZE;
}

static void on_step(int signo, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const int saved_errno = errno;

	(void)signo, (void)info;
	follow_calls((uintptr_t)registers[REG_RIP], (uintptr_t)registers[REG_RSP]);
	if (stack_is_settled()) {
		checked++;
		wrong += !trace_is_right((uintptr_t)registers[REG_RIP]);
	}
	if (!burst_left || !--burst_left)
		registers[REG_EFL] &= ~TRAP_FLAG;
	errno = saved_errno;
}

static void on_timer(int signo, siginfo_t *info, void *context)
{
	(void)signo, (void)info;
	if (burst_left || checked >= budget)
		return;
	depth = last_sp = 0;
	burst_left = BURST;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

static void handle(int signo, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};

	sigaddset(&action.sa_mask, SIGVTALRM);
	sigaction(signo, &action, NULL);
}

__attribute__((constructor)) static void start(void)
{
	static const struct itimerval every_tick = {{0, 1000}, {0, 1000}};
	const char *steps = getenv("STEPS");

	report_path = getenv("REPORT");
	budget = steps ? strtoul(steps, NULL, 10) : 0;
	entry = getauxval(AT_ENTRY);
	loader_entry = getauxval(AT_BASE) + ((const Elf64_Ehdr *)getauxval(AT_BASE))->e_entry;
	uses_glibc = getenv("GLIBC") != NULL;
	if (uses_glibc)
		backtrace(pcs, MAX_FRAMES); /* the first call loads a library */
	handle(SIGTRAP, on_step);
	handle(SIGVTALRM, on_timer);
	setitimer(ITIMER_VIRTUAL, &every_tick, NULL);

	/* The first burst covers start-up: the loader, constructors and lazy binding. */
	burst_left = 5 * BURST;
	__asm__ volatile("lea -128(%%rsp), %%rsp; pushfq; orq %0, (%%rsp); popfq; lea 128(%%rsp), %%rsp"
			 :
			 : "i"(TRAP_FLAG)
			 : "cc", "memory");
}

__attribute__((destructor)) static void finish(void)
{
	budget = burst_left = 0;

	FILE *report = report_path ? fopen(report_path, "a") : NULL;

	if (!report)
		return;
	fprintf(report, "instructions %zu wrong %zu\n", checked, wrong);
	fclose(report);
}
