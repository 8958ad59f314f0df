/*
 * The id of the current stack. The trace cache remembers the last stack and the ids of its outer parts, so only the
 * frames that differ are looked up in the depot.
 */
#include "core/arch/syscall.h"
#include "self/capture/capture.h"
#include "self/capture/replay.h"

enum { FRAMES_ON_STACK = 128, SPARE_FRAMES = 4096, SPARES = 64, REPEATS_PER_NOTE = 32 };

/* Room for a stack that is deep, or that needs the walker and so most of our 3 KiB. */
struct spare {
	_Alignas(64) void **_Atomic pcs;
};

static void *first_spare[SPARE_FRAMES];
static struct spare spares[SPARES] = {{first_spare}};

typedef uint64_t word_pair __attribute__((vector_size(16), aligned(8), may_alias));

/* Whether the memo's next eight words are the eight frames before `end`. Each word proves itself, so pairs may tear. */
static inline bool has_eight(const _Atomic uint64_t *words, uint64_t stamp, void *const *end)
{
	word_pair difference = {0, 0};

#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++) {
		const word_pair frames = ((const word_pair *)end)[-1 - (ptrdiff_t)i];

		difference |= ((word_pair){frames[1], frames[0]} + stamp) ^ ((const word_pair *)words)[i];
	}
	return !(difference[0] | difference[1]);
}

/* How many of the outermost frames the memo has too. */
static inline size_t shared_frames(const struct id_memo *memo, uint64_t stamp, void *const *pcs, size_t count)
{
	const size_t most = count < ID_MEMO_FRAMES ? count : ID_MEMO_FRAMES;
	size_t shared = 0;

	while (shared + 8 <= most && has_eight(&memo->pcs[shared], stamp, pcs + count - shared))
		shared += 8;
	if (most >= 8 && most - shared < 8 && has_eight(&memo->pcs[most - 8], stamp, pcs + count - most + 8))
		return most;
	for (; shared < most; shared++)
		if (UNLIKELY(memo_read(&memo->pcs[shared], stamp) != (uintptr_t)pcs[count - 1 - shared]))
			break;
	return shared;
}

static NEVER_INLINE uint32_t remember(struct fuw_depot *depot, void *const *pcs, size_t count,
				      const struct id_memo *old, uint64_t old_stamp, size_t shared)
{
	struct id_memo *const memo = &trace_cache_to_write(thread_self())->id_memo;
	const uint64_t stamp = memo_new_stamp(memo);
	uint32_t id = DEPOT_ROOT;

	for (size_t i = 0; i < count && id != DEPOT_FULL; i++) {
		const uint64_t pc = (uintptr_t)pcs[count - 1 - i];
		const uint64_t known = i < shared ? memo_read(&old->ids[i], old_stamp) : 0;

		id = LIKELY(is_id(known)) ? (uint32_t)known : fuw_private_depot_extend(depot, id, pc);
		if (i < ID_MEMO_FRAMES) {
			memo_write(&memo->pcs[i], pc, stamp);
			memo_write(&memo->ids[i], id, stamp);
		}
	}
	memo_publish(&memo->depot, depot, stamp);
	atomic_store_explicit(&memo->repeat.depot, 0, memory_order_relaxed);
	return depot_mark_whole(depot, id);
}

ALWAYS_INLINE uint32_t id_for(struct fuw_depot *depot, struct self self, void *const *pcs, size_t count)
{
	const struct id_memo *const memo = &trace_cache_to_read(self)->id_memo;
	const uint64_t stamp = memo_stamp(&memo->depot, depot);
	const size_t shared = shared_frames(memo, stamp, pcs, count);
	const uint64_t id = shared == count && count ? memo_read(&memo->ids[count - 1], stamp) : 0;

	return is_id(id) ? depot_mark_whole(depot, (uint32_t)id) : remember(depot, pcs, count, memo, stamp, shared);
}

/* A capture that is left by longjmp() takes its room along, but the place is free for another. */
static void **take_spare(void)
{
	for (struct spare *spare = spares; spare < spares + SPARES; spare++) {
		void **const pcs = atomic_load_explicit(&spare->pcs, memory_order_relaxed)
					   ? atomic_exchange_explicit(&spare->pcs, NULL, memory_order_acquire)
					   : NULL;

		if (pcs)
			return pcs;
	}
	return raw_map(sizeof first_spare);
}

static void give_back_spare(void **pcs)
{
	for (struct spare *spare = spares; spare < spares + SPARES; spare++) {
		void **none = NULL;

		/* Pairs with the acquire in take_spare(). */
		if (!atomic_load_explicit(&spare->pcs, memory_order_relaxed) &&
		    atomic_compare_exchange_strong_explicit(&spare->pcs, &none, pcs, memory_order_release,
							    memory_order_relaxed))
			return;
	}
	if (pcs != first_spare)
		raw_unmap(pcs, sizeof first_spare);
}

/* The walker leaves no room on the stack for one more frame of ours. */
ALWAYS_INLINE uint32_t capture_elsewhere(struct fuw_depot *depot, size_t max, const struct entry *entry,
					 enum fuw_stop *stop)
{
	for (size_t room = SPARE_FRAMES;; room *= 8) {
		void **const pcs = room == SPARE_FRAMES ? take_spare() : raw_map(room * sizeof *pcs);

		if (!pcs)
			return DEPOT_FULL;

		const size_t count = fuw_backtrace_with_stop(pcs, max < room ? max : room, entry, stop);
		const bool is_all = count < room || count == max;
		const uint32_t id = is_all ? id_for(depot, thread_self(), pcs, count) : DEPOT_FULL;

		if (room == SPARE_FRAMES)
			give_back_spare(pcs);
		else
			raw_unmap(pcs, room * sizeof *pcs);
		if (is_all)
			return id;
	}
}

/* Gives more than any id when the stack needs the walker or more room. */
static NEVER_INLINE uint64_t capture_on_stack(struct fuw_depot *depot, size_t max, const struct entry *entry,
					      enum fuw_stop *stop)
{
	const struct self self = thread_self();
	const size_t room = max < FRAMES_ON_STACK ? max : FRAMES_ON_STACK;
	void *pcs[FRAMES_ON_STACK];
	struct unloadables unloadables;
	struct replay replay;

	if (!replay_begin(&replay, self, entry, pcs, room))
		return UINT64_MAX;

	enum replay_end end = replay_rows(&replay, self, &unloadables);

	if (end == REPLAY_STUCK) {
		struct replay so_far = replay;
		struct run run;

		end = fuw_replay_hand_over(&so_far, entry, room, &unloadables, &run) ? REPLAY_COMPLETE : REPLAY_FULL;
		if (end == REPLAY_FULL && (run.index || (stop && !pc_is_frame(run.pc))))
			return UINT64_MAX;
		replay.index = run.index;
	} else if (end == REPLAY_FULL && stop && !pc_is_frame(replay_pc(&replay))) {
		return UINT64_MAX;
	}
	if (end == REPLAY_FULL && room < max)
		return UINT64_MAX;
	if (stop)
		*stop = end == REPLAY_FULL ? FUW_STOP_FULL : FUW_STOP_COMPLETE;
	COUNT(COUNT_CAPTURES);
	return id_for(depot, self, pcs, room + (size_t)replay.index);
}

uint32_t fuw_private_depot_capture(struct fuw_depot *depot, size_t max, const struct entry *entry, enum fuw_stop *stop)
{
	const uint64_t id = capture_on_stack(depot, max, entry, stop);

	return LIKELY(id <= UINT32_MAX) ? (uint32_t)id : capture_elsewhere(depot, max, entry, stop);
}

static NEVER_INLINE uint32_t capture_and_note(struct fuw_depot *depot, size_t max, const struct entry *entry)
{
	const struct self self = thread_self();
	const _Atomic uint64_t *const writes = &trace_cache_to_read(self)->id_memo.writes;
	const uint64_t before = atomic_load_explicit(writes, memory_order_relaxed);
	const uint64_t quick = capture_on_stack(depot, max, entry, NULL);
	const uint32_t id = LIKELY(quick <= UINT32_MAX) ? (uint32_t)quick : capture_elsewhere(depot, max, entry, NULL);

	/* With nothing written, the stack was the last one again. */
	if (id && atomic_load_explicit(writes, memory_order_relaxed) == before && one_in(self, REPEATS_PER_NOTE)) {
		struct span stack = thread_stack(self);

		if (span_holds(stack, (uintptr_t)entry) || on_registered_stack(self, (uintptr_t)entry, &stack))
			fuw_note_repeat(&trace_cache_to_write(self)->id_memo, depot, id, entry, stack.high, max);
	}
	return id;
}

uint32_t fuw_depot_capture_from(struct fuw_depot *depot, size_t max, const struct entry *entry)
{
	const struct self self = thread_self();
	struct span stack = thread_stack(self);
	uint32_t id = DEPOT_FULL;

	if (LIKELY(span_holds(stack, (uintptr_t)entry)) || on_registered_stack(self, (uintptr_t)entry, &stack))
		id = repeat_id(&trace_cache_to_read(self)->id_memo.repeat, depot, max, entry, stack.high);
	return id ? id : capture_and_note(depot, max, entry);
}
