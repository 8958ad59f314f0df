#include "preload/heap/trace/tracer.h"

#include "core/arch/host.h"
#include "core/arch/syscall.h"
#include "preload/heap/search/at_exit.h"
#include "preload/heap/search/terminate.h"
#include "preload/heap/store/blocks.h"
#include "preload/heap/trace/allocator.h"
#include "preload/heap/trace/divert.h"
#include "preload/heap/trace/operators.h"
#include "preload/heap/trace/sampling.h"
#include "recording_format/model.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

_Static_assert(MOST_RECORDS == 2 << SITE_BITS, "every site that a slot can name has a record and a verdict");

struct heap_tracer tracer;
struct inventory inventory;
__thread struct traced_thread this_thread;

/* strtoul() needs a locale, which libc may not have set up yet. */
static uint64_t next_setting(const char **text)
{
	uint64_t number = 0;

	for (; **text >= '0' && **text <= '9'; ++*text)
		number = number * 10 + (uint64_t)(**text - '0');
	*text += **text == ',';
	return number;
}

static bool read_settings(void)
{
	const char *text = live_getenv(SETTINGS_VARIABLE);

	text = text ? text : "";

	const uint64_t depth = next_setting(&text), sample_bytes = next_setting(&text);

	tracer.seed = next_setting(&text);
	tracer.traces_mappings = next_setting(&text);
	tracer.erases_whole_blocks = next_setting(&text);
	tracer.depth = depth && depth <= RECORDING_MAX_DEPTH ? (uint32_t)depth : DEFAULT_DEPTH;
	return !sample_bytes || sample_bytes > MOST_SAMPLE_BYTES || sampling_start(sample_bytes);
}

uint32_t tracer_add_records(uint32_t count)
{
	uint32_t first = tracer.site_end, end;

	do {
		end = count == 1 ? first + 1 : (uint32_t)round_up(first + count, GROUP_RECORDS);
		if (end > MOST_RECORDS || !shared_reach(&tracer.area, figures_size(end - tracer.first_site)))
			return 0;
	} while (!atomic_compare_exchange_weak(&tracer.site_end, &first, end));
	end -= tracer.first_site;
	for (uint32_t told = tracer.figures->record_count; told < end;)
		if (atomic_compare_exchange_weak(&tracer.figures->record_count, &told, end))
			break;
	tracer.figures->own_bytes = own_total();
	return first;
}

void tracer_add_blind_spot(enum blind_spot spot)
{
	if (tracer_is_ready())
		tracer.figures->blind_spots |= spot;
}

static void join_ledger(void)
{
	const bool is_fork = tracer.ledger != NULL;

	tracer.ledger = live_common();
	if (!tracer.ledger) {
		tracer.figures->uses_own_ledger = true;
		tracer.ledger = &tracer.figures->own_ledger;
	}

	const int32_t last = atomic_exchange(&tracer.ledger->last_joined, (int32_t)tracer.process->pid);

	/* A signal has ended the child before this one. Until the command sees that, the blocks of both would add up.
	 */
	if (is_fork && last && RAW_SYSCALL(SYS_tgkill, last, last, 0) == -ESRCH)
		live_await_command();
}

/* Processes that drew the same samples would add up their errors. */
static void choose_seed(uint32_t process_number)
{
	tracer.process_seed =
		tracer.seed +
		((uint64_t)(tracer.figures->uses_own_ledger ? tracer.process->pid : process_number) << 32);
	if (this_thread.mark && tracer.sample_bytes)
		sampling_start_thread(this_thread.lane);
}

/* A child starts with empty figures: the blocks that it inherits are its parent's to answer for. */
static bool open_figures(void)
{
	const bool inherits_doubt = tracer.figures && may_have_missed_calls(tracer.figures);

	if (tracer.figures)
		shared_close(&tracer.area);
	tracer.figures = NULL;
	tracer.site_end = tracer.first_site = (uint32_t)round_up(tracer.site_end + 1, GROUP_RECORDS);
	if (!live_join(&tracer.area, figures_size(MOST_RECORDS)) ||
	    !(tracer.figures = shared_reach(&tracer.area, figures_size(GROUP_RECORDS))))
		return false;
	tracer.figures->inventory = (uintptr_t)&inventory;
	tracer.figures->blind_spots = inherits_doubt ? BLIND_INHERITED : 0;
	join_ledger();
	choose_seed(tracer.ledger->process_count++);
	return tracer_overflow_site() >> SITE_BITS == 0 && tracer_add_records(GROUP_RECORDS);
}

static void note_inheritance(void)
{
	char *const room = inventory.leaf_count ? own_allocate(2 * PAGE_BYTES) : NULL;

	inventory.first_site = tracer.first_site;
	inventory.inherited_leaf_count = inventory.leaf_count;
	inventory.fork_witness = room ? round_up((uintptr_t)room, PAGE_BYTES) : 0;
	if (room)
		*(char *)inventory.fork_witness = 1;
}

static void open_process(struct process *process)
{
	const int saved_errno = errno;

	this_thread.busy++;
	/* Kernels before 4.14 refuse, and then only the fork handler notices a child. */
	RAW_SYSCALL(SYS_madvise, process, sizeof *process, MADV_WIPEONFORK);
	process->pid = RAW_SYSCALL(SYS_getpid);
	process->threads_seen = this_thread.mark ? this_thread.lane + 1U : 0;
	tracer.process = process;

	const bool is_traced = (tracer.depth || read_settings()) && open_figures();

	if (is_traced)
		note_inheritance();
	process->is_plain = is_traced && allocator.is_found && allocator.kind == ALLOCATOR_GLIBC &&
			    !tracer.sample_bytes && !tracer.erases_whole_blocks;
	process->state = is_traced ? PROCESS_TRACED : PROCESS_UNTRACED;
	this_thread.busy--;
	errno = saved_errno;
}

/* In a mapping of its own, which a fork wipes. */
static struct process *find_process(void)
{
	static struct process *_Atomic shared;
	struct process *present = shared;
	struct process *const fresh = present ? NULL : raw_map(sizeof *fresh);

	if (!fresh)
		return present;
	if (atomic_compare_exchange_strong(&shared, &present, fresh))
		return fresh;
	raw_unmap(fresh, sizeof *fresh);
	return present;
}

static void start_thread(struct process *process)
{
	const uint32_t number = process->threads_seen++;
	const uint64_t address = (uintptr_t)&this_thread.mark;

	this_thread.lane = number % LANE_COUNT;
	if (tracer.sample_bytes)
		sampling_start_thread(number);
	else
		page_set_add(&inventory.thread_pages, (struct address_range){address, address + 1});
	this_thread.mark = thread_mark(address);
}

bool tracer_prepare(void)
{
	struct process *const process = this_thread.busy ? NULL : find_process();
	enum process_state expected = PROCESS_NEW;

	if (!process)
		return false;
	if (process->state == PROCESS_NEW &&
	    atomic_compare_exchange_strong(&process->state, &expected, PROCESS_OPENING))
		open_process(process);
	while (process->state == PROCESS_OPENING)
		RAW_SYSCALL(SYS_sched_yield);
	if (process->state != PROCESS_TRACED)
		return false;
	if (!this_thread.mark)
		start_thread(process);
	return true;
}

void live_own_work(bool begins)
{
	if (begins)
		this_thread.busy++;
	else
		this_thread.busy--;
}

/* An allocator that a start script has put in front of us would take all calls. */
bool live_must_come_first(void)
{
	return true;
}

/* At once, because the child may soon give up the rights that it needs to announce itself. */
static void after_fork(void)
{
	if (tracer.process && tracer.process->pid != RAW_SYSCALL(SYS_getpid))
		memset(tracer.process, 0, sizeof *tracer.process);
	tracer_prepare();
}

__attribute__((constructor)) static void set_up(void)
{
	const int saved_errno = errno;

	allocator_find();
	operators_find();
	if (tracer_is_ready()) {
		live_load_tables();
		this_thread.busy++;
		allocator_check_order();
		pthread_atfork(NULL, NULL, after_fork);
		search_at_exit();
		search_at_termination();
		divert_at_start();
		this_thread.busy--;
	}
	errno = saved_errno;
}
