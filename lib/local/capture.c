/* The capture calls: each says where the walk starts and where its frames go. */
#include "local/capture.h"

#include "local/module.h"
#include "local/replay.h"
#include "walk/request.h"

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
		walk_take_request(walk, trace);
		walk->last = last;
		walk->all_registers = all_registers;
		enter_origin(&local, origin);
		if (run && !all_registers)
			fuw_local_catch_up(walk, run);
		trace->stop = fuw_walk(walk);
		if (!walk->wants_all_registers)
			break;
	}
	trace->count = walk->count;
}

static NEVER_INLINE size_t backtrace_by_walker(void **pcs, size_t max, const struct entry *entry, enum fuw_stop *stop,
					       const struct run *run)
{
	struct fuw_trace trace = {.pcs = pcs, .max = max};

	walk_from(&(struct origin){.entry = entry}, run, &trace, NULL);
	if (stop)
		*stop = trace.stop;
	return trace.count;
}

static NEVER_INLINE size_t backtrace_on(struct replay *replay, size_t max, const struct entry *entry,
					enum fuw_stop *stop)
{
	struct run run;

	if (fuw_replay_on(replay, entry, max, stop != NULL, &run)) {
		if (stop)
			*stop = FUW_STOP_COMPLETE;
	} else if (run.index || stop) {
		return backtrace_by_walker(run.end - max, max, entry, stop, &run);
	}
	return max + (size_t)run.index;
}

/* The thread has moved to another fiber, or this is its first capture. */
static NEVER_INLINE size_t backtrace_elsewhere(void **pcs, size_t max, const struct entry *entry, enum fuw_stop *stop)
{
	const struct self self = thread_self();
	struct range_view fiber;
	struct replay replay;

	if (!on_registered_stack(self, (uintptr_t)(entry + 1), &fiber) || !replay_begin(&replay, self, entry, pcs, max))
		return backtrace_by_walker(pcs, max, entry, stop, NULL);
	replay_join(&replay, trace_cache_to_read(self), entry->pc);
	replay_follow(&replay, NULL);
	return backtrace_on(&replay, max, entry, stop);
}

ALWAYS_INLINE size_t backtrace_from(void **pcs, size_t max, const struct entry *entry, enum fuw_stop *stop)
{
	const struct self self = thread_self();
	struct replay replay;

	COUNT(COUNT_CAPTURES);
	if (!replay_begin(&replay, self, entry, pcs, max))
		return backtrace_elsewhere(pcs, max, entry, stop);

	const enum replay_end end = replay_rows(&replay, self);

	if (end == REPLAY_STUCK || (end == REPLAY_FULL && stop && !pc_is_frame(replay_pc(&replay)))) {
		struct replay so_far = replay;

		return backtrace_on(&so_far, max, entry, stop);
	}
	if (stop)
		*stop = end == REPLAY_FULL ? FUW_STOP_FULL : FUW_STOP_COMPLETE;
	return max + (size_t)replay.index;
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

int fuw_capture_from(struct fuw_trace *trace, const struct entry *entry)
{
	if (!trace_is_understood(trace))
		return -EINVAL;
	COUNT(COUNT_CAPTURES);
	walk_from(&(struct origin){.entry = entry, .context = trace->context}, NULL, trace, NULL);
	return trace_add_hash(trace);
}
int fuw_private_capture(struct fuw_trace *trace, const struct entry *entry) __attribute__((alias("fuw_capture_from")));

int fuw_private_capture_registers(struct fuw_trace *trace, const struct registers *first, bool pc_is_exact,
				  struct registers *last)
{
	if (!trace_is_understood(trace))
		return -EINVAL;
	walk_from(&(struct origin){.registers = first, .pc_is_exact = pc_is_exact}, NULL, trace, last);
	return trace_add_hash(trace);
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

bool fuw_private_image_at(uint64_t address, struct loaded_image *loaded)
{
	struct prober prober = {0};
	struct module scratch;
	const struct module *const module = fuw_module_at(address, &prober, &scratch);

	if (module)
		*loaded = (struct loaded_image){module->image, module->start, module->end, module->path,
						module->is_permanent};
	return module != NULL;
}
