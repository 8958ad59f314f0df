/* The capture calls: each says where the walk starts and where its frames go. */
#include "self/capture/capture.h"

#include "core/walk/request.h"
#include "self/capture/prefetch.h"
#include "self/capture/replay.h"
#include "self/space/module.h"

#include <errno.h>

/* backtrace_on() finds the pc below sp, and the top of the stack unchanged. */
#if defined(__x86_64__) && !defined(FUW_NO_STATIC_TLS)
enum { STARTS_BARE = true };
#else
enum { STARTS_BARE = false };
#endif

/* The first frame is given by one of these. */
struct origin {
	const struct entry *entry;
	const void *context;
	const struct registers *registers;
	bool pc_is_exact;
};

static void enter_origin(struct local_walk *local, const struct origin *origin)
{
	struct walk *const walk = &local->walk;
	const struct entry *const entry = origin->entry;

	if (origin->context) {
		fuw_walk_load_context(walk, (uintptr_t)origin->context);
	} else if (entry) {
		entry_registers(entry, &walk->registers);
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

	if (origin->context)
		prefetch_for_sample((uintptr_t)origin->context);
	for (bool all_registers = last != NULL;; all_registers = true) {
		fuw_local_begin(&local, !all_registers && !trace->sps && !trace->flags);
		walk_take_request(walk, trace);
		walk->last = last;
		walk->all_registers = all_registers;
		enter_origin(&local, origin);
		if (run && !all_registers)
			fuw_local_catch_up(&local, run);
		trace->stop = fuw_walk(walk);
		if (!walk->wants_all_registers)
			break;
	}
	trace->count = walk->count;
}

/* What a replay leaves to the walker. It returns first: the two would not fit into 3 KiB of stack together. */
struct rest {
	void **pcs;
	size_t max;
	const struct entry *entry; /* NULL when nothing is left */
	enum fuw_stop *stop;
	bool has_run;
	struct run run;
};

static inline size_t leave_rest(struct rest *rest, void **pcs, size_t max, const struct entry *entry,
				enum fuw_stop *stop, bool has_run)
{
	rest->pcs = pcs;
	rest->max = max;
	rest->entry = entry;
	rest->stop = stop;
	rest->has_run = has_run;
	return 0;
}

static NEVER_INLINE size_t backtrace_by_walker(const struct rest *rest)
{
	struct fuw_trace trace = {.pcs = rest->pcs, .max = rest->max};

	walk_from(&(struct origin){.entry = rest->entry}, rest->has_run ? &rest->run : NULL, &trace, NULL);
	if (rest->stop)
		*rest->stop = trace.stop;
	return trace.count;
}

static NEVER_INLINE size_t backtrace_by_run(struct replay *replay, size_t max, const struct entry *entry,
					    enum fuw_stop *stop, struct unloadables *unloadables, struct rest *rest)
{
	struct run *const run = &rest->run;

	if (fuw_replay_hand_over(replay, entry, max, unloadables, run)) {
		if (stop)
			*stop = FUW_STOP_COMPLETE;
	} else if (run->index || stop) {
		return leave_rest(rest, run->end - max, max, entry, stop, true);
	}
	return max + (size_t)run->index;
}

ALWAYS_INLINE size_t backtrace_by_rows(struct replay *replay, struct self self, size_t max, const struct entry *entry,
				       enum fuw_stop *stop, struct rest *rest)
{
	struct unloadables unloadables;
	const enum replay_end end = replay_rows(replay, self, &unloadables);

	if (end == REPLAY_STUCK || (end == REPLAY_FULL && stop && !pc_is_frame(replay_pc(replay)))) {
		struct replay so_far = *replay;

		return backtrace_by_run(&so_far, max, entry, stop, &unloadables, rest);
	}
	if (stop)
		*stop = end == REPLAY_FULL ? FUW_STOP_FULL : FUW_STOP_COMPLETE;
	return max + (size_t)replay->index;
}

static NEVER_INLINE size_t replay_all(void **pcs, size_t max, const struct entry *entry, enum fuw_stop *stop,
				      struct rest *rest)
{
	const struct self self = thread_self();
	struct replay replay;

	COUNT(COUNT_CAPTURES);
	if (!replay_begin(&replay, self, entry, pcs, max))
		return leave_rest(rest, pcs, max, entry, stop, false);
	return backtrace_by_rows(&replay, self, max, entry, stop, rest);
}

NEVER_INLINE size_t fuw_backtrace_with_stop(void **pcs, size_t max, const struct entry *entry, enum fuw_stop *stop)
{
	struct rest rest;

	rest.entry = NULL;

	const size_t count = replay_all(pcs, max, entry, stop, &rest);

	return LIKELY(!rest.entry) ? count : backtrace_by_walker(&rest);
}

/* The row comes in rest->run, for want of a register. */
static NEVER_INLINE size_t replay_on(void **end, size_t max, const struct entry *entry, int64_t index, uint64_t depth,
				     struct rest *rest)
{
	const struct self self = thread_self();
	struct replay replay = replay_at_entry(entry, thread_stack(self).high, end - max, max);
	/* If the hook's word has just been evicted, it is no longer known where the row began. */
	const bool knows_start = max > FEW_FRAMES || replay_pass_hook(&replay);

	replay.row_start = knows_start ? replay.index : index;
	replay.row_depth = replay.depth;
	replay.index = index;
	replay.depth = depth;
	replay.row = rest->run.row;
	return backtrace_by_rows(&replay, self, max, entry, NULL, rest);
}

/* The rest of fuw_backtrace_from(), with what its first row gave. */
static NEVER_INLINE size_t backtrace_on(void **end, size_t max, const struct entry *entry, int64_t index,
					uint64_t depth, const _Atomic cache_word *row)
{
	struct rest rest;

	rest.entry = NULL;
	rest.run.row = row;

	const size_t count = replay_on(end, max, entry, index, depth, &rest);

	return LIKELY(!rest.entry) ? count : backtrace_by_walker(&rest);
}

/* Few frames mostly fill the room from one row. */
ALWAYS_INLINE size_t backtrace_few(void **pcs, size_t max, const struct entry *entry, uint64_t top)
{
	struct replay replay = replay_at_entry(entry, top, pcs, max);

	if (UNLIKELY(max < 2 || !replay_pass_hook(&replay)))
		return fuw_backtrace_with_stop(pcs, max, entry, NULL);
	COUNT(COUNT_CAPTURES);
	replay_join(&replay, trace_cache_to_read(thread_self()));
	if (replay.index)
		return backtrace_on(replay.end, max, entry, replay.index, replay.depth, replay.row);
	atomic_store_explicit(&thread_self().thread->streak, 0, memory_order_relaxed);
	return max;
}

/* A stack that is all one row needs no call, and few registers. */
size_t fuw_backtrace_from(void **pcs, size_t max, const struct entry *entry)
{
	const struct self self = thread_self();
	const struct span stack = thread_stack(self);

	if (!STARTS_BARE || UNLIKELY(max > largest_room || !span_holds(stack, (uintptr_t)(entry + 1))))
		return fuw_backtrace_with_stop(pcs, max, entry, NULL);
	if (max <= FEW_FRAMES)
		return backtrace_few(pcs, max, entry, stack.high);

	struct replay replay = replay_at_entry(entry, stack.high, pcs, max);

	COUNT(COUNT_CAPTURES);
	replay_join(&replay, trace_cache_to_read(self));
	while (LIKELY(replay.index)) {
		const cache_word word = atomic_load_explicit(&replay.row[replay.index], memory_order_relaxed);
		const int64_t first = replay.index;
		const bool fits = word_key(word) == replay_pc(&replay);

		if (fits && word_is(word, WORD_END)) {
			replay_complete(&replay, word_key(word));
			break;
		}
		if (fits && word_is(word, WORD_FRAME_RECORD))
			replay_frame_records(&replay, word_key(word), NULL);
		if (replay.index == first)
			return backtrace_on(replay.end, max, entry, replay.index, replay.depth, replay.row);
		if (replay.index)
			replay_follow(&replay, NULL);
	}
	atomic_store_explicit(&self.thread->streak, 0, memory_order_relaxed);
	return max + (size_t)replay.index;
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
