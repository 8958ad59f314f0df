/* Works out the id of the current stack, from the innermost record that has one. */
#include "fastunwind-shadow.h"

#include "core/arch/host.h"
#include "core/arch/syscall.h"
#include "core/depot/depot.h"
#include "self/space/private.h"
#include "shadow/calls.h"

enum { FEW_FRAMES = 8, STACK_FRAMES = 32, GROWTH = 16 };

struct path_walk {
	struct fuw_depot *depot;
	const struct entry *entry;
	struct record asker; /* stands for the function that asks, as if it had just been entered */
	uint32_t record_count;
	struct fuw_trace trace;
	uint32_t *matches; /* for each frame: 0, or 1 + its record */
	uint32_t id;
};

static inline void remember(struct record *record, const struct fuw_depot *depot, uint32_t id)
{
	record->depot_serial = 0;
	atomic_signal_fence(memory_order_seq_cst);
	record->id = id;
	atomic_signal_fence(memory_order_seq_cst);
	record->depot_serial = depot_serial(depot);
}

/* Each record gets its id once, so this takes constant time for each function entered. */
static inline bool follow_records(struct fuw_depot *depot, const struct record *asker, uint32_t *id)
{
	struct record *const records = fuw_shadow.records;
	const uint32_t count = fuw_shadow.count;
	uint32_t known = count;

	for (const struct record *callee = asker;; callee = &records[known]) {
		if (!known-- || !call_is_proved(&records[known], callee))
			return false;
		if (records[known].depot_serial == depot_serial(depot))
			break;
	}
	*id = records[known].id;
	while (++known < count) {
		*id = fuw_depot_extend(depot, *id, records[known].return_address);
		remember(&records[known], depot, *id);
	}
	*id = fuw_depot_extend(depot, *id, asker->return_address);
	return true;
}

static bool is_same_function(uint64_t hook_pc, uint64_t pc)
{
	static _Atomic uint64_t known[1024];
	const uint64_t hash = fold_product(hook_pc ^ UINT64_C(0x9e3779b97f4a7c15), pc ^ UINT64_C(0xd1b54a32d192ed03));
	struct cfi_function function;

	if (atomic_load_explicit(&known[hash % 1024], memory_order_relaxed) == hash)
		return true;
	if (!fuw_private_function_at(hook_pc - 1, &function) || pc <= function.start || pc > function.end)
		return false;
	atomic_store_explicit(&known[hash % 1024], hash, memory_order_relaxed);
	return true;
}

/* A frame that is interrupted, or is in its hook, may not have replaced the record of an earlier call yet. */
static bool fits(const struct fuw_trace *trace, size_t frame, const struct record *record)
{
	const uint64_t pc = (uintptr_t)trace->pcs[frame];

	return record->sp >= trace->sps[frame] && record->return_address == (uintptr_t)trace->pcs[frame + 1] &&
	       !(trace->flags[frame] & FUW_FRAME_INTERRUPTED) && pc != record->pc && is_same_function(record->pc, pc);
}

/* Takes the records that lie in or below the frame. When two fit, one is stale, and we cannot tell which. */
static uint32_t match_frame(const struct fuw_trace *trace, size_t frame, uint32_t *left)
{
	uint32_t match = 0, count = 0;

	for (; *left && fuw_shadow.records[*left - 1].sp < trace->sps[frame + 1]; --*left) {
		if (fits(trace, frame, &fuw_shadow.records[*left - 1])) {
			match = *left;
			count++;
		}
	}
	return count == 1 ? match : 0;
}

/* Gives the first frame whose record has an id, or the number of frames. */
static size_t match_frames(struct path_walk *walk, size_t first)
{
	const struct fuw_trace *const trace = &walk->trace;
	const struct record *const records = fuw_shadow.records;
	uint32_t left = walk->record_count;

	for (size_t frame = first; frame < trace->count; frame++) {
		walk->matches[frame] = 0;
		/* Above the outermost record lies another stack, or nothing that has a record. */
		if (frame + 1 == trace->count || !left || trace->sps[frame] > records[0].sp ||
		    trace->flags[frame] & FUW_FRAME_SIGNAL)
			continue;
		walk->matches[frame] = match_frame(trace, frame, &left);
		if (walk->matches[frame] && records[walk->matches[frame] - 1].depot_serial == depot_serial(walk->depot))
			return frame;
	}
	return trace->count;
}

/* False where GCC has realigned an x86-64 stack before setting the frame pointer: no distance is fixed then. */
static bool is_anchored(const struct record *record, uint64_t frame_end)
{
	return host_machine()->has_link_register || !has_frame_pointer(record, frame_end) ||
	       frame_end - record->fp == 16;
}

static void learn(struct path_walk *walk, size_t first, size_t known)
{
	const struct fuw_trace *const trace = &walk->trace;
	struct record *const records = fuw_shadow.records;
	const uint32_t *const matches = walk->matches;

	walk->id = known < trace->count ? records[matches[known] - 1].id : DEPOT_ROOT;
	for (size_t frame = known < trace->count ? known + 1 : known; frame-- > first;) {
		if (matches[frame]) {
			struct record *const record = &records[matches[frame] - 1];

			remember(record, walk->depot, walk->id);
			if (frame == first)
				fuw_shadow_add_call(record, trace->sps[frame + 1], &walk->asker);
			else if (matches[frame - 1] && is_anchored(&records[matches[frame - 1] - 1], trace->sps[frame]))
				fuw_shadow_add_call(record, trace->sps[frame + 1], &records[matches[frame - 1] - 1]);
		}
		walk->id = fuw_depot_extend(walk->depot, walk->id, (uintptr_t)trace->pcs[frame]);
	}
}

/* Stale records would stand in the way next time. */
static void drop_inner_records(const struct path_walk *walk, size_t first)
{
	if (first < walk->trace.count && walk->matches[first] && walk->matches[first] < fuw_shadow.count)
		shadow_cut(walk->matches[first]);
}

enum { FRAME_BYTES = sizeof(void *) + sizeof(uintptr_t) + sizeof(uint32_t) + sizeof(uint8_t) };

/* False when that many frames reach neither a record with an id nor the end of the stack. */
static bool try_walk(struct path_walk *walk, void *memory, size_t max)
{
	struct fuw_trace *const trace = &walk->trace;
	size_t first = 0;

	*trace = (struct fuw_trace){.size = sizeof *trace, .pcs = memory, .max = max};
	trace->sps = (uintptr_t *)(trace->pcs + max);
	walk->matches = (uint32_t *)(trace->sps + max);
	trace->flags = (uint8_t *)(walk->matches + max);
	fuw_private_capture(trace, walk->entry);
	while (first < trace->count && first < FEW_FRAMES && (uintptr_t)trace->pcs[first] != walk->asker.return_address)
		first++;
	if (first == trace->count || first == FEW_FRAMES) {
		first = 0;
		walk->asker.return_address = walk->asker.pc;
	}

	const size_t known = match_frames(walk, first);

	if (known == trace->count && trace->stop == FUW_STOP_FULL)
		return false;
	learn(walk, first, known);
	drop_inner_records(walk, first);
	return true;
}

__attribute__((noinline)) static uint32_t walk_to_record(struct fuw_depot *depot, const struct record *asker,
							 const struct entry *entry, uint32_t record_count)
{
	_Alignas(void *) char room[STACK_FRAMES * FRAME_BYTES];
	struct path_walk walk = {.depot = depot, .entry = entry, .asker = *asker, .record_count = record_count};
	bool is_done = try_walk(&walk, room, FEW_FRAMES) || try_walk(&walk, room, STACK_FRAMES);

	for (size_t max = GROWTH * STACK_FRAMES; !is_done; max *= GROWTH) {
		void *const memory = raw_map(max * FRAME_BYTES);

		if (!memory)
			return DEPOT_FULL;
		is_done = try_walk(&walk, memory, max);
		raw_unmap(memory, max * FRAME_BYTES);
	}
	return walk.id;
}

uint32_t fuw_shadow_find_id(struct fuw_depot *depot, uint64_t from, const struct entry *entry)
{
	const struct record asker = record_of(entry, from ? from : entry->pc);
	uint32_t id;

	if (!shadow_take(asker.sp))
		return depot_mark_whole(depot, walk_to_record(depot, &asker, entry, 0));
	if (!shadow_drop_below(asker.sp) || !follow_records(depot, &asker, &id))
		id = walk_to_record(depot, &asker, entry, fuw_shadow.count);
	shadow_release();
	return depot_mark_whole(depot, id);
}
