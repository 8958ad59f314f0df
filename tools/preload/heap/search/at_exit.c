#include "preload/heap/search/at_exit.h"

#include "core/arch/host.h"
#include "core/base/sleep.h"
#include "preload/heap/search/roots.h"
#include "preload/heap/trace/tracer.h"
#include "self/space/private.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

enum { EXIT_FRAMES = 8, MOVE_PATIENCE_MS = 5000 };

int __cxa_atexit(void (*handler)(void *), void *arg, void *module);
int __cxa_at_quick_exit(void (*handler)(void *), void *module);
__attribute__((visibility("hidden"))) void exit_handler(void *arg);

static void (*next_exit)(int status);
static uint64_t exit_address;

static struct registers registers_of(const struct entry *entry)
{
	const struct machine *const machine = host_machine();
	struct registers registers = {.pc = entry->pc, .known = machine->callee_saved | 1U << machine->sp};

	host_entry_registers(entry, &registers);
	registers.value[machine->fp] = entry->fp;
	registers.value[machine->sp] = (uintptr_t)(entry + 1);
	return registers;
}

/* The frames of exit() lie where the program's last calls ran, and their unused slots would hide leaks. */
static struct registers caller_of_exit(const struct registers *first)
{
	void *pcs[EXIT_FRAMES];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = EXIT_FRAMES};
	struct cfi_function function;
	struct registers caller;

	fuw_private_capture_registers(&trace, first, false, NULL);
	for (size_t i = 0; i + 1 < trace.count; i++) {
		if (!fuw_private_function_at((uintptr_t)pcs[i] - 1, &function) || function.start != exit_address)
			continue;
		trace.max = i + 2;
		if (fuw_private_capture_registers(&trace, first, false, &caller) != 0 || trace.count != trace.max ||
		    (caller.known & first->known) != first->known)
			break;
		return caller;
	}
	return *first;
}

static bool has_live_blocks(void)
{
	for (uint32_t site = tracer.first_site; site < tracer.site_end; site++)
		if (tracer.figures->sites[site].live.blocks)
			return true;
	return false;
}

static bool await_moves(void)
{
	uint32_t patience = MOVE_PATIENCE_MS;

	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		for (; patience && tracer.process->lanes[lane].moving > 0; patience--)
			sleep_ns(NS_PER_MS);
	return patience > 0;
}

static enum search_state judge_blocks(const struct freeze *freeze, const struct registers *caller)
{
	struct pages *const pages = pages_open();
	struct graph *const graph = pages ? graph_create(pages) : NULL;

	if (graph) {
		roots_add(graph, pages, freeze, caller);
		graph_judge(graph, figures_verdicts(tracer.figures, tracer.site_capacity), tracer.first_site);
		graph_free(graph);
	}
	if (pages && !pages_close(pages))
		return SEARCH_NO_PROC;
	return graph ? SEARCH_DONE : SEARCH_NO_MEMORY;
}

static void search(const struct registers *caller)
{
	const uint64_t all_signals = UINT64_MAX;
	uint64_t old_signals;
	uint32_t state = SEARCH_NOT_STARTED;
	struct freeze freeze = {0};

	/* The child of vfork() shares its parent's memory, and a handler may have interrupted the allocator. */
	if (!tracer.process || tracer.process->state != PROCESS_TRACED ||
	    tracer.process->pid != RAW_SYSCALL(SYS_getpid) || this_thread.busy ||
	    !atomic_compare_exchange_strong(&tracer.figures->search, &state, SEARCH_UNDER_WAY))
		return;
	if (!has_live_blocks()) {
		tracer.figures->search = SEARCH_DONE;
		return;
	}
	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &old_signals, sizeof old_signals);
	tracer.process->is_searching = true;
	state = await_moves() ? freeze_begin(&freeze) : SEARCH_THREADS_RUN;
	tracer.figures->search = state == SEARCH_UNDER_WAY ? judge_blocks(&freeze, caller) : state;
	tracer.process->is_searching = false;
	freeze_end(&freeze);
	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &old_signals, NULL, sizeof old_signals);
}

void traced_exit_handler(const struct entry *entry)
{
	const struct registers first = registers_of(entry), caller = caller_of_exit(&first);

	search(&caller);
}

_Noreturn void traced_exit(int status, const struct entry *entry)
{
	const struct registers caller = registers_of(entry);

	search(&caller);
	if (next_exit)
		next_exit(status);
	for (;;)
		RAW_SYSCALL(SYS_exit_group, status);
}

void search_at_exit(void)
{
	next_exit = (void (*)(int))dlsym(RTLD_NEXT, "_exit");
	exit_address = (uintptr_t)dlsym(RTLD_NEXT, "exit");
	/* With our own module named, the handler would run among the destructors. */
	__cxa_atexit(exit_handler, NULL, NULL);
	__cxa_at_quick_exit(exit_handler, NULL);
}
