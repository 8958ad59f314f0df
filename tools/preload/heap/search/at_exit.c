#include "preload/heap/search/at_exit.h"

#include "core/arch/host.h"
#include "core/arch/syscall.h"
#include "core/base/sleep.h"
#include "preload/heap/search/freeze.h"
#include "preload/heap/search/search.h"
#include "preload/heap/trace/allocator.h"
#include "preload/heap/trace/tally.h"
#include "self/capture/batch.h"
#include "self/space/private.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/resource.h>

enum { EXIT_FRAMES = 8, MOVE_PATIENCE_MS = 5000, STACK_BYTES = 32 << 10 };

int __cxa_atexit(void (*handler)(void *), void *arg, void *module);
int __cxa_at_quick_exit(void (*handler)(void *), void *module);
extern void *__libc_stack_end;
__attribute__((visibility("hidden"))) void exit_handler(void *arg);
__attribute__((visibility("hidden"))) void exit_by_syscall(long number, int status);
__attribute__((visibility("hidden"))) void call_on_stack(void *arg, void (*function)(void *arg), void *stack_end);

/* How this thread came to end the process. */
struct process_end {
	const struct entry *entry; /* of its call, or else */
	ucontext_t *context;	   /* of its signal */
	bool is_in_exit;
	uint64_t own_frames;
};

static void (*next_exit)(int status);
static void *_Atomic next_syscall;
static uint64_t exit_address;

/* The frames of exit() lie where the program's last calls ran, and their unused slots would hide leaks. */
static struct registers caller_of_exit(const struct registers *first)
{
	void *pcs[EXIT_FRAMES];
	struct batch batch = {.pcs = pcs, .max = EXIT_FRAMES, .all_registers = true};
	struct cfi_function function;
	struct walk_point start, next;

	point_at_registers(&start, first);
	fuw_private_walk_batch(&batch, &start, &next);
	for (size_t i = 0; i + 1 < batch.count; i++) {
		if (!fuw_private_function_at((uintptr_t)pcs[i] - 1, &function) || function.start != exit_address)
			continue;
		batch.max = i + 1;
		fuw_private_walk_batch(&batch, &start, &next);
		if (batch.stop != FUW_STOP_FULL || (next.known & start.known) != start.known)
			break;

		struct registers caller = {.pc = next.pc, .known = next.known};

		memcpy(caller.value, next.value, sizeof next.value);
		return caller;
	}
	return *first;
}

static bool has_live_blocks(uint32_t record_count)
{
	const struct figures *const figures = tracer_figures();

	for (uint32_t at = 0; (at = site_from(figures, at)) < record_count; at++)
		if (figures->records[at].site.live_blocks)
			return true;
	return false;
}

static void walk(void *unused, const struct stopped_thread *thread, struct fuw_trace *trace)
{
	struct batch batch = {.pcs = trace->pcs, .sps = trace->sps, .max = trace->max};
	struct walk_point start, next;

	(void)unused;
	point_at_registers(&start, &thread->registers);
	start.flags = thread->is_interrupted ? FUW_FRAME_INTERRUPTED : 0;
	walk_exactly(&batch, &start, &next);
	trace->count = batch.count;
	trace->stop = batch.stop;
}

/* A second attempt uses the room of the first, where nothing was written. */
static void judge_blocks(const struct leak_search *search)
{
	struct figures *const figures = tracer.figures;

	if (!figures->judged_count) {
		const uint32_t count = figures->record_count, first = tracer_add_records(count);

		if (!first) {
			memory_fail(search->memory, SEARCH_NO_MEMORY);
			return;
		}
		figures->first_verdict = first - tracer.first_site;
		figures->judged_count = count;
	}
	search_run(search, &tracer_figures()->records[figures->first_verdict].verdicts, figures->judged_count);
}

static enum search_state freeze_and_search(const struct stopped_thread *own)
{
	struct leak_search search = {memory_open(0, inventory.leaf_count), &inventory, NULL, 0, walk, NULL};

	if (!search.memory)
		return SEARCH_NO_MEMORY;

	struct freezer *const freezer = freezer_create(search.memory, own);

	for (uint32_t waited = 0; !memory_has_failed(search.memory); waited++) {
		search.threads = freeze_begin(freezer, &search.thread_count);

		const bool must_wait = !memory_has_failed(search.memory) && search_must_wait(&search);

		if (!must_wait && !memory_has_failed(search.memory))
			judge_blocks(&search);
		freeze_end(freezer);
		if (!must_wait)
			break;
		if (this_thread.is_moving || waited == MOVE_PATIENCE_MS)
			memory_fail(search.memory, SEARCH_IN_REALLOC);
		sleep_ns(NS_PER_MS);
	}
	return memory_close(search.memory);
}

/* The search needs a few descriptors and some memory, and may take them up to the hard limits. */
static enum search_state search_beyond_limits(const struct stopped_thread *own)
{
	static const int resources[] = {RLIMIT_NOFILE, RLIMIT_AS};
	struct rlimit old[2] = {{0}};

	for (size_t i = 0; i < 2; i++)
		if (RAW_SYSCALL(SYS_prlimit64, 0, resources[i], NULL, &old[i]) == 0 &&
		    old[i].rlim_cur < old[i].rlim_max)
			RAW_SYSCALL(SYS_prlimit64, 0, resources[i],
				    (&(struct rlimit){old[i].rlim_max, old[i].rlim_max}), NULL);

	const enum search_state state = freeze_and_search(own);

	for (size_t i = 0; i < 2; i++)
		if (old[i].rlim_cur < old[i].rlim_max)
			RAW_SYSCALL(SYS_prlimit64, 0, resources[i], &old[i], NULL);
	return state;
}

/* Whatever the process still allocates has no part in the peak. */
static void leave_ledger(void)
{
	struct figures *const figures = tracer.figures;
	struct ledger *const ledger = tracer.ledger;
	const uint32_t record_count = figures->record_count;

	if (atomic_exchange(&figures->has_left_ledger, true))
		return;
	figures->last_phase = ledger_leave(ledger, tracer_figures(), record_count);
	atomic_compare_exchange_strong(&ledger->last_joined, &(int32_t){(int32_t)tracer.process->pid}, 0);
	figures->own_ledger.phase = figures->last_phase;
	figures->own_ledger.pool = INT64_MAX / 2;
	tracer.ledger = &figures->own_ledger;
}

/* The child of vfork() shares its parent's memory. */
bool is_own_process(void)
{
	return tracer.process && tracer.process->state == PROCESS_TRACED &&
	       tracer.process->pid == RAW_SYSCALL(SYS_getpid);
}

static void search_process(void *arg)
{
	const struct process_end *const end = arg;
	struct stopped_thread own = {.thread_pointer = host_thread_pointer(), .own_frames = end->own_frames};

	if (end->entry)
		entry_registers(end->entry, &own.registers);
	else
		stopped_thread_from_context(&own, end->context);
	if (end->is_in_exit)
		own.registers = caller_of_exit(&own.registers);

	const enum search_state state = freeze_and_search(&own);

	tracer.figures->search =
		state == SEARCH_NO_DESCRIPTOR || state == SEARCH_NO_MEMORY ? search_beyond_limits(&own) : state;
}

/* The thread may be on a signal's stack or a fiber's, with little room left. */
static void search_on_own_stack(struct process_end *end)
{
	if (!has_live_blocks(tracer.figures->record_count)) {
		tracer.figures->search = SEARCH_DONE;
		return;
	}

	char *const stack = own_allocate(STACK_BYTES);

	if (stack)
		call_on_stack(end, search_process, stack + STACK_BYTES);
	else
		search_process(end);
}

/* It returns when the search is over, whichever thread has made it. */
static void search_as_process_ends(struct process_end *end)
{
	const uint64_t all_signals = UINT64_MAX;
	uint64_t old_signals;
	uint32_t state = SEARCH_NOT_STARTED;

	/* A library's constructor may end the process before ours has run. */
	if (!is_own_process() || !inventory.main_stack)
		return;
	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &old_signals, sizeof old_signals);
	end->own_frames = (uintptr_t)__builtin_frame_address(0);
	if (!tracer.sample_bytes && atomic_compare_exchange_strong(&tracer.figures->search, &state, SEARCH_UNDER_WAY)) {
		tracer.process->is_searching = true;
		search_on_own_stack(end);
		tracer.process->is_searching = false;
	}
	/* Another thread is searching, and this one must not end the process under it. */
	while (tracer.figures->search == SEARCH_UNDER_WAY)
		sleep_ns(NS_PER_MS);
	leave_ledger();
	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &old_signals, NULL, sizeof old_signals);
}

void search_from_signal(ucontext_t *context)
{
	search_as_process_ends(&(struct process_end){.context = context});
}

void search_from_call(const struct entry *entry, bool is_in_exit)
{
	search_as_process_ends(&(struct process_end){.entry = entry, .is_in_exit = is_in_exit});
	/* Without us, the SIGTERM that another thread has taken would have ended the process by now. */
	while (is_own_process() && tracer.process->is_terminating)
		sleep_ns(NS_PER_MS);
}

void traced_exit_handler(const struct entry *entry)
{
	search_from_call(entry, true);
}

_Noreturn void traced_exit(int status, const struct entry *entry)
{
	search_from_call(entry, false);
	if (next_exit)
		next_exit(status);
	for (;;)
		RAW_SYSCALL(SYS_exit_group, status);
}

_Noreturn void traced_exit_by_syscall(long number, int status, const struct entry *entry)
{
	search_from_call(entry, false);
	for (;;)
		RAW_SYSCALL(number, status);
}

/* SYS_exit ends the process only if it has one thread. */
void *choose_syscall(long number)
{
	const bool ends_process = number == SYS_exit_group || (number == SYS_exit && is_alone());

	return ends_process ? (void *)exit_by_syscall : next_definition(&next_syscall, "syscall");
}

static void describe_process(void)
{
	const uint32_t *const size = dlsym(RTLD_DEFAULT, "_thread_db_sizeof_pthread");
	/* A field is described by its bits, its count and its offset. */
	const uint32_t *const list = dlsym(RTLD_DEFAULT, "_thread_db_pthread_list");

	dlerror();
	inventory.descriptor_size = size && list ? *size : 0;
	inventory.list_offset = size && list ? list[2] : 0;
	inventory.thread_offset = (uintptr_t)&this_thread - host_thread_pointer();
	inventory.descriptor_offset = pthread_self() - host_thread_pointer();
	inventory.libcs[0] = module_range(gnu_get_libc_version());
	inventory.program_end = module_range((const void *)getauxval(AT_ENTRY)).end;
	if (allocator.is_dedicated)
		inventory.allocator = allocator.module;
	inventory.main_stack = (uintptr_t)__libc_stack_end;
}

void search_at_exit(void)
{
	next_exit = (void (*)(int))dlsym(RTLD_NEXT, "_exit");
	exit_address = (uintptr_t)dlsym(RTLD_NEXT, "exit");
	next_definition(&next_syscall, "syscall");
	describe_process();
	/* With our own module named, the handler would run among the destructors. */
	__cxa_atexit(exit_handler, NULL, NULL);
	__cxa_at_quick_exit(exit_handler, NULL);
}
