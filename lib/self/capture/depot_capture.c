/* The id of the current stack: the one that its prediction carries, or else from the depot. */
#include "core/arch/syscall.h"
#include "core/depot/depot.h"
#include "self/capture/capture.h"
#include "self/capture/checked.h"
#include "self/capture/counters.h"

enum { FRAMES_ON_STACK = 128, SPARE_FRAMES = 4096, SPARES = 64 };

/* Room for a stack that is deep, or that needs the walker and so most of our 3 KiB. */
struct spare {
	_Alignas(64) void **_Atomic pcs;
};

static void *first_spare[SPARE_FRAMES];
static struct spare spares[SPARES] = {{first_spare}};

/* Depots have consecutive serials. Spread them, so that one depot's stamp is never near another's. */
static inline uint64_t spread_serial(const struct fuw_depot *depot)
{
	return depot_serial(depot) * UINT64_C(0xd1342543de82ef95);
}

static NEVER_INLINE uint32_t look_up(struct fuw_depot *depot, struct id_memo *memo, void *const *pcs, size_t count)
{
	/* For another depot, this is no writing's stamp. Pairs with the release below. */
	const uint64_t old_stamp = atomic_load_explicit(&memo->depot, memory_order_acquire) - spread_serial(depot);
	const uint64_t stamp = (atomic_fetch_add_explicit(&memo->writings, 1, memory_order_relaxed) + 1) *
			       UINT64_C(0x9e3779b97f4a7c15);
	uint32_t id = DEPOT_ROOT;
	size_t i = 0;

	COUNT(COUNT_ID_LOOKUPS);
	for (; i < count && i < ID_MEMO_FRAMES; i++) {
		const uint64_t pc = (uintptr_t)pcs[count - 1 - i], known = PEEK(memo->frames[i].id) - old_stamp;

		if (PEEK(memo->frames[i].pc) - old_stamp != pc || known - 1 >= DEPOT_FORK)
			break;
		id = (uint32_t)known;
		POKE(memo->frames[i].pc, pc + stamp);
		POKE(memo->frames[i].id, id + stamp);
	}
	for (; i < count && id != DEPOT_FULL; i++) {
		const uint64_t pc = (uintptr_t)pcs[count - 1 - i];

		id = fuw_depot_extend(depot, id, pc);
		if (i < ID_MEMO_FRAMES) {
			POKE(memo->frames[i].pc, pc + stamp);
			POKE(memo->frames[i].id, id + stamp);
		}
	}
	/* Whoever reads this may use the ids, so it must see their nodes. */
	atomic_store_explicit(&memo->depot, spread_serial(depot) + stamp, memory_order_release);
	return depot_mark_whole(depot, id);
}

static inline uint64_t proof_for(const struct fuw_depot *depot, uint32_t id, uint64_t checksum)
{
	return word_key(checksum + spread_serial(depot) + id * UINT64_C(0x9e3779b97f4a7c15));
}

/*
 * The last stack had the id that the prediction starts from, and the prediction's words have been checked, so this is
 * the stack that it was made for. The proof fails if anything came between: see "Why the trace cache is exact".
 */
static inline uint32_t predicted_id(struct trace_cache *cache, const struct fuw_depot *depot, uint64_t checksum)
{
	const _Atomic cache_word *const notes = ring_at(cache, PEEK(cache->place));
	/* Pairs with the release in record(). */
	const cache_word proof = atomic_load_explicit(&notes[NOTE_PROOF], memory_order_acquire);
	const uint64_t history = word_key(PEEK(notes[NOTE_HISTORY]));
	const uint32_t id = history % (1u << HISTORY_NAME_BITS);

	return history & HISTORY_IS_ID && proof == proof_for(depot, id, checksum) << WORD_KEY_SHIFT ? id : DEPOT_FULL;
}

static NEVER_INLINE uint32_t look_up_and_learn(struct capture *capture, void *const *pcs, struct fuw_depot *depot,
					       enum fast_end end, uint64_t checksum)
{
	const uint32_t id = look_up(depot, &capture->cache->id_memo, pcs, capture->count);
	const uint32_t flags = end == FAST_COMPLETE ? HISTORY_IS_WHOLE_ID : HISTORY_IS_ID;

	if (capture->was_predicted)
		capture->lesson =
			(struct lesson){PEEK(capture->cache->start), .length = predicted_length(capture->cache)};
	/* A prediction may leave out the frames of the stack before only if an id names all of those. */
	if ((word_key(PEEK(capture->cache->key)) & flags) != HISTORY_IS_WHOLE_ID)
		capture->lesson.length = capture->count < LEVELS ? (uint16_t)capture->count : LEVELS;
	fuw_prediction_correct(capture->cache, capture->lesson, id ? id | flags : 0, proof_for(depot, id, checksum));
	return id;
}

/* For a capture that the fast path has finished. */
ALWAYS_INLINE uint32_t id_for(struct capture *capture, void *const *pcs, struct fuw_depot *depot, enum fast_end end)
{
	const uint64_t checksum = frames_checksum(pcs, capture->count);
	const uint32_t id = capture->was_predicted ? predicted_id(capture->cache, depot, checksum) : DEPOT_FULL;

	if (!id)
		return look_up_and_learn(capture, pcs, depot, end, checksum);
	return id;
}

/* A capture that is left by longjmp() leaks its room, but its entry in `spares` can be filled again. */
static void **take_spare(void)
{
	for (struct spare *spare = spares; spare < spares + SPARES; spare++) {
		void **const pcs =
			PEEK(spare->pcs) ? atomic_exchange_explicit(&spare->pcs, NULL, memory_order_acquire) : NULL;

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
		if (!PEEK(spare->pcs) && atomic_compare_exchange_strong_explicit(
						 &spare->pcs, &none, pcs, memory_order_release, memory_order_relaxed))
			return;
	}
	if (pcs != first_spare)
		raw_unmap(pcs, sizeof first_spare);
}

/* The walker, and the reading of rules, leave no room on the stack for the addresses. */
static NEVER_INLINE uint32_t capture_elsewhere(struct fuw_depot *depot, size_t max, const struct entry *entry,
					       enum fuw_stop *stop)
{
	for (size_t room = SPARE_FRAMES;; room *= 8) {
		void **const pcs = room == SPARE_FRAMES ? take_spare() : raw_map(room * sizeof *pcs);
		struct capture capture;
		uint32_t id = DEPOT_FULL;

		if (!pcs)
			return DEPOT_FULL;
		capture.request =
			(struct request){pcs, .max = max < room ? max : room, .wants_stop = stop, .wants_id = true};

		const enum fast_end end = fuw_fast_path_finish(&capture, entry, NOTHING_TRIED, 0, 0);
		const enum fuw_stop reason = end != FAST_STUCK ? stop_for(end) : fuw_walk_rest(&capture, entry);
		const bool is_all = capture.count < room || capture.count == max;

		if (is_all && end != FAST_STUCK) {
			id = id_for(&capture, pcs, depot, end);
		} else {
			forget_history(trace_cache_of(thread_self()));
			if (is_all)
				id = look_up(depot, &trace_cache_of(thread_self())->id_memo, pcs, capture.count);
		}
		if (stop)
			*stop = reason;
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
	void *pcs[FRAMES_ON_STACK];
	const struct request request = {pcs, .max = max < FRAMES_ON_STACK ? max : FRAMES_ON_STACK, .wants_stop = stop,
					.wants_id = true, .is_short_of_stack = true};
	struct followed followed;
	struct capture capture;
	enum fast_end end = follow_prediction(request, entry, &followed);

	if (LIKELY(end != FAST_STUCK)) {
		capture.count = followed.count;
		capture.cache = trace_cache_of(thread_self());
		capture.was_predicted = true;
	} else {
		capture.request = request;
		end = fuw_fast_path_finish(&capture, entry, followed.count, followed.pc, followed.sp);
	}
	if (UNLIKELY(end == FAST_STUCK || (end == FAST_GOES_ON && request.max < max))) {
		forget_history(trace_cache_of(thread_self()));
		return UINT64_MAX;
	}
	if (stop)
		*stop = stop_for(end);
	return id_for(&capture, pcs, depot, end);
}

ALWAYS_INLINE uint32_t depot_capture(struct fuw_depot *depot, size_t max, const struct entry *entry,
				     enum fuw_stop *stop)
{
	const struct trace_cache *const cache = PEEK(thread_self().thread->cache);
	/* After a deep stack, the next is likely to be deep too. */
	const bool is_deep = cache && PEEK(cache->start) < LEVELS - FRAMES_ON_STACK && max > FRAMES_ON_STACK &&
			     (uint32_t)word_key(PEEK(cache->history)) >= HISTORY_IS_WHOLE_ID;
	const uint64_t quick = UNLIKELY(is_deep) ? UINT64_MAX : capture_on_stack(depot, max, entry, stop);
	const uint32_t id = LIKELY(quick <= UINT32_MAX) ? (uint32_t)quick : capture_elsewhere(depot, max, entry, stop);

	check_result(entry, (struct fuw_trace){.max = max}, stop, depot, id);
	return id;
}

uint32_t fuw_private_depot_capture(struct fuw_depot *depot, size_t max, const struct entry *entry, enum fuw_stop *stop)
{
	return depot_capture(depot, max, entry, stop);
}

uint32_t fuw_depot_capture_from(struct fuw_depot *depot, size_t max, const struct entry *entry)
{
	return depot_capture(depot, max, entry, NULL);
}
