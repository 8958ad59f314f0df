/* The capture calls: each says where the walk starts and where its frames go. */
#include "local/capture.h"

#include "base/hash.h"
#include "base/sized.h"
#include "local/counters.h"
#include "local/run.h"
#include "local/space.h"

#include <errno.h>

/* The first frame is given by one of these. */
struct origin {
	const struct entry *entry;
	const void *context;
	const struct registers *registers;
	bool pc_is_exact;
};

static void enter_origin(struct local_walk *local, const struct origin *origin)
{
	const struct machine *const machine = host_machine();
	struct walk *const walk = &local->walk;
	const struct entry *const entry = origin->entry;

	if (origin->context) {
		fuw_walk_load_context(walk, (uintptr_t)origin->context);
	} else if (entry) {
		host_entry_registers(entry, &walk->registers);
		walk->registers.pc = entry->pc;
		walk->registers.value[machine->sp] = (uintptr_t)(entry + 1);
		walk->registers.value[machine->fp] = entry->fp;
		walk->registers.known = machine->callee_saved | 1u << machine->sp;
	} else {
		const uint32_t granules = walk->registers.vector_granules;

		walk->registers = *origin->registers;
		walk->registers.vector_granules = granules;
		walk->registers.pc &= walk->pc_mask;
		walk->frame_flags = origin->pc_is_exact ? FUW_FRAME_INTERRUPTED : 0;
	}
}

/* After a run that began at the origin, the walk goes on from where that ended. */
static NEVER_INLINE void walk_from(const struct origin *origin, const struct run *run, struct fuw_trace *trace,
				   struct registers *last)
{
	struct local_walk local;
	struct walk *const walk = &local.walk;

	for (bool all_registers = last != NULL;; all_registers = true) {
		fuw_local_begin(&local, !all_registers && !trace->sps && !trace->flags);
		walk->pcs = trace->pcs;
		walk->sps = trace->sps;
		walk->flags = trace->flags;
		walk->last = last;
		walk->max = trace->max;
		walk->skip = trace->skip;
		walk->no_fallback = trace->options & FUW_OPTION_NO_FALLBACK;
		walk->all_registers = all_registers;
		enter_origin(&local, origin);
		if (run && run->next != trace->pcs && !all_registers) {
			walk->count = (size_t)(run->next - trace->pcs);
			walk->registers.pc = run->pc;
			walk->registers.value[host_machine()->sp] = run->sp;
			walk->registers.value[host_machine()->fp] = run->fp;
			walk->registers.known = 1u << host_machine()->sp | 1u << host_machine()->fp;
		}
		trace->stop = fuw_walk(walk);
		if (!walk->wants_all_registers)
			break;
	}
	trace->count = walk->count;
}

static NEVER_INLINE size_t finish_backtrace(void **pcs, size_t max, const struct entry *entry, const struct run *run,
					    enum fuw_stop *stop)
{
	struct fuw_trace trace = {.pcs = pcs, .max = max};

	walk_from(&(struct origin){.entry = entry}, run, &trace, NULL);
	if (stop)
		*stop = trace.stop;
	return trace.count;
}

ALWAYS_INLINE size_t backtrace_from(void **pcs, size_t max, const struct entry *entry, enum fuw_stop *stop)
{
	const struct self self = thread_self();
	const struct span stack = thread_stack(self);
	struct run run = {entry->pc, (uintptr_t)(entry + 1), entry->fp, pcs, max, stack.high};
	struct plugins plugins;
	struct range_view fiber;

	COUNT(COUNT_CAPTURES);
	if (UNLIKELY(!span_holds(stack, run.sp))) {
		if (!on_registered_stack(self, run.sp, &fiber))
			return finish_backtrace(pcs, max, entry, NULL, stop);
		run.top = fiber.end;
	}
	plugins.count = 0;
	if (fuw_run(&run, self, &plugins)) {
		if (stop)
			*stop = FUW_STOP_COMPLETE;
	} else if (run.room || stop) {
		return finish_backtrace(pcs, max, entry, &run, stop);
	}
	return (size_t)(run.next - pcs);
}

size_t fuw_backtrace_from(void **pcs, size_t max, const struct entry *entry)
{
	return backtrace_from(pcs, max, entry, NULL);
}

size_t fuw_backtrace_with_stop(void **pcs, size_t max, const struct entry *entry, enum fuw_stop *stop)
{
	return backtrace_from(pcs, max, entry, stop);
}
size_t fuw_private_backtrace(void **pcs, size_t max, const struct entry *entry, enum fuw_stop *stop)
	__attribute__((alias("fuw_backtrace_with_stop")));

size_t fuw_backtrace_context(const void *ucontext, void **pcs, size_t max)
{
	struct fuw_trace trace = {.pcs = pcs, .max = max};

	COUNT(COUNT_CAPTURES);
	if (ucontext)
		walk_from(&(struct origin){.context = ucontext}, NULL, &trace, NULL);
	return trace.count;
}

static bool is_understood(const struct fuw_trace *trace)
{
	return trace && struct_is_understood(trace, trace->size, sizeof *trace) && (trace->pcs || !trace->max) &&
	       !(trace->options & ~(uint32_t)(FUW_OPTION_HASH | FUW_OPTION_NO_FALLBACK));
}

static int add_hash(struct fuw_trace *trace)
{
	trace->hash = trace->options & FUW_OPTION_HASH ? fuw_hash(trace->pcs, trace->count * sizeof *trace->pcs, 0) : 0;
	return 0;
}

int fuw_capture_from(struct fuw_trace *trace, const struct entry *entry)
{
	if (!is_understood(trace))
		return -EINVAL;
	COUNT(COUNT_CAPTURES);
	walk_from(&(struct origin){.entry = entry, .context = trace->context}, NULL, trace, NULL);
	return add_hash(trace);
}
int fuw_private_capture(struct fuw_trace *trace, const struct entry *entry) __attribute__((alias("fuw_capture_from")));

int fuw_private_capture_registers(struct fuw_trace *trace, const struct registers *first, bool pc_is_exact,
				  struct registers *last)
{
	if (!is_understood(trace))
		return -EINVAL;
	walk_from(&(struct origin){.registers = first, .pc_is_exact = pc_is_exact}, NULL, trace, last);
	return add_hash(trace);
}

bool fuw_private_function_at(uint64_t address, struct cfi_function *function)
{
	struct local_walk local;
	struct code code = {0};

	fuw_local_begin(&local, false);
	local.walk.registers.pc = 0;
	return local.walk.space->find_code(&local.walk, address, &code) && code.cfi.frames.size &&
	       fuw_cfi_function_at(&code.cfi, address, function) == CFI_OK;
}
