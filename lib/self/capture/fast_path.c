#include "self/capture/fast_path.h"

#include "self/space/space.h"

/* How many inner frames name a stack, at least. Fewer predict worse, and more take longer to learn. */
enum { NAMING_FRAMES = 6 };

/* How the frames taken so far relate to the last stack. */
struct progress {
	int64_t level;	/* that frame 0 would have, going by the frames that were followed last */
	size_t settled; /* the frames before this one have their words in `fresh`; the others were followed */
	bool has_level;
	bool has_stepped;
};

static inline size_t fresh_index(size_t frame)
{
	return frame < LEVELS ? frame : LEVELS;
}

/* A foreign stack is readable as far as it has been probed. Larger steps than this are the walker's. */
static bool raise_top(struct capture *capture)
{
	if (!capture->is_foreign || capture->top - capture->frame.sp > 2 * (uint64_t)PROBE_PAGE ||
	    !fuw_next_page_is_readable(&capture->prober, capture->top))
		return false;
	capture->top += PROBE_PAGE;
	return true;
}

ALWAYS_INLINE void store_frame(const struct request *request, size_t index, struct fast_frame frame)
{
	request->pcs[index] = (void *)frame.pc;
	if (request->sps)
		request->sps[index] = frame.sp;
}

/* Nearly all frames have no flag, so they are cleared together. */
static inline void clear_flags(struct capture *capture)
{
	if (capture->request.flags)
		memset(capture->request.flags + capture->flagged, 0, capture->count - capture->flagged);
	capture->flagged = capture->count;
}

/* Takes the current frame by any word of its own. A word that leads no further gives the end; otherwise FAST_FULL. */
static WALK_TEXT NEVER_INLINE enum fast_end take_rare_frame(struct capture *capture, cache_word word)
{
	const struct fast_frame frame = capture->frame;
	const struct rule rule = word_rule(word);

	if (rule.kind != RULE_END && rule.kind != RULE_SP && rule.kind != RULE_FP)
		return FAST_STUCK;
	while (rule.kind != RULE_END && !step_by_rule(&capture->frame, rule, capture->top))
		if (!raise_top(capture))
			return FAST_STUCK;
	store_frame(&capture->request, capture->count++, frame);
	if (rule.flags & RULE_DERIVED && capture->request.flags) {
		clear_flags(capture);
		capture->request.flags[capture->count - 1] = FUW_FRAME_DERIVED;
	}
	return rule.kind == RULE_END ? FAST_COMPLETE : FAST_FULL;
}

/* Follows from module to module. `rare` gets the word of a frame that is as guessed but that it cannot take. */
ALWAYS_INLINE bool follow_modules_with(struct follower *shared, struct unloadables *unloadables, cache_word *rare,
				       bool has_sps)
{
	struct follower follower = *shared;
	bool is_complete = false;

	while (!is_complete && follower.index) {
		const int64_t first = follower.index;
		const cache_word word = PEEK(follower.words[first]);

		if (word_key(word) == follower.pc) {
			is_complete = follow(&follower, (struct follow_style){NULL, has_sps}, unloadables);
		} else {
			const struct unloadable *const found = unloadable_for_word(unloadables, word, follower.pc);

			if (!found)
				break;

			const struct unloadable in = *found;

			is_complete = follow(&follower, (struct follow_style){&in, has_sps}, unloadables);
		}
		if (follower.index == first) {
			*rare = word_has_rule(word) ? word : 0;
			break;
		}
	}
	shared->index = follower.index;
	shared->pc = follower.pc;
	shared->depth = follower.depth;
	return is_complete;
}

static WALK_TEXT NEVER_INLINE bool follow_modules(struct follower *follower, struct unloadables *unloadables,
						  cache_word *rare)
{
	return follow_modules_with(follower, unloadables, rare, false);
}

static NEVER_INLINE bool follow_modules_with_sps(struct follower *follower, struct unloadables *unloadables,
						 cache_word *rare)
{
	return follow_modules_with(follower, unloadables, rare, true);
}

/* Moves the capture along as far as the last stack is right. True when it is complete. */
ALWAYS_INLINE bool follow_last_stack(struct capture *capture, struct follower *follower,
				     struct unloadables *unloadables, cache_word *rare)
{
	const bool is_complete =
		(follower->sps ? follow_modules_with_sps : follow_modules)(follower, unloadables, rare);

	/* Without the frame pointer, the capture stays where it was, and steps from there. */
	const uint64_t fp_at = is_complete ? follower->first_fp_at : follower_fp_at(follower, unloadables);

	if (fp_at) {
		COUNT_MANY(COUNT_FOLLOWED_FRAMES, capture->request.max + (size_t)follower->index - capture->count);
		capture->count = capture->request.max + (size_t)follower->index;
		capture->frame = (struct fast_frame){follower->pc, follower->top + follower->depth, fp_at};
	} else {
		*rare = 0;
	}
	return is_complete;
}

/* The last stack has stopped being right, so what was followed of it may have to move to other levels. */
static inline void settle_followed(struct trace_cache *cache, struct progress *progress, size_t count)
{
	for (size_t i = progress->settled; i < count && i < LEVELS; i++) {
		POKE(cache->fresh[i], PEEK(*last_stack_at(cache, progress->level + (int64_t)i)));
		POKE(cache->fresh_hints[i], 0);
	}
	progress->settled = count;
}

/* For a pc that the rule cache does not know as a permanent module's. It may change which module `in` is. */
static WALK_TEXT NEVER_INLINE cache_word find_word(uint64_t pc, struct unloadable *in, struct unloadables *unloadables)
{
	const cache_word word = cached_word(return_rules, unloadables, pc);

	if (word && word_key(word) != pc)
		*in = *unloadables_find(unloadables, pc);
	return word;
}

/*
 * Takes frames by the rule cache. True when it has met the last stack; otherwise `rare` gets the word of a frame that
 * it cannot take, if there is one. It always takes a frame first: a follower has failed there, or it is a hook.
 */
ALWAYS_INLINE bool step_by_cached_rules(struct capture *capture, struct progress *progress,
					struct unloadables *unloadables, cache_word *rare)
{
	struct trace_cache *const cache = capture->cache;
	const size_t first = capture->count;
	struct fast_frame frame = capture->frame;
	struct unloadable in = {0};
	size_t count = first;
	bool has_met = false;

	do {
		const uint64_t key = UNLIKELY(frame.pc - in.start < in.size) ? frame.pc + in.delta : frame.pc;
		const uint64_t hint = (frame.pc + frame.sp / 16 * 5) % LEVEL_HINTS, sp = frame.sp;
		const int64_t level = PEEK(cache->level_hints[hint]);

		if (UNLIKELY(word_key(PEEK(*last_stack_at(cache, level))) == key) && count != first) {
			progress->level = level - (int64_t)count;
			has_met = progress->has_level = true;
			break;
		}

		cache_word word = rule_cache_get(return_rules, key);
		const size_t index = fresh_index(count);
		bool has_stepped = false;

		if (UNLIKELY(!word_has_size(word) && !word_has_rule(word)) &&
		    !(word = find_word(frame.pc, &in, unloadables)))
			break;
		store_frame(&capture->request, count, frame);
		if (word_has_size(word)) {
			has_stepped = step_by_size(&frame, word, capture->top);
		} else if (word_is(word, WORD_FRAME_RECORD) && step_by_record(&frame, capture->top)) {
			word |= (frame.fp_at - sp) / 8 % WORD_NUMBERS;
			has_stepped = true;
		}
		POKE(cache->fresh_hints[index], (uint16_t)hint);
		POKE(cache->fresh[index], word);
		if (UNLIKELY(!has_stepped)) {
			*rare = word;
			break;
		}
	} while (LIKELY(++count < capture->request.max));
	COUNT_MANY(COUNT_STEPPED_FRAMES, count - first);
	capture->frame = frame;
	capture->count = count;
	return has_met;
}

/* Makes the frames that were taken the last stack, and works out what a prediction of them must hold. */
static WALK_TEXT void keep_as_last_stack(struct capture *capture, struct progress *progress, enum fast_end end,
					 int64_t kept_from)
{
	struct trace_cache *const cache = capture->cache;
	const int64_t count = (int64_t)(capture->count < LEVELS ? capture->count : LEVELS);
	int64_t start = progress->level;

	if (!progress->has_level || start < 0 || start + count > LEVELS ||
	    (end == FAST_COMPLETE && start + count != LEVELS)) {
		settle_followed(cache, progress, capture->count);
		/* The level of a part of a stack is not known. Parts at different depths had better lie apart. */
		start = end == FAST_COMPLETE || count > LEVELS / 2
				? LEVELS - count
				: (int64_t)(capture->frame.sp / 16 * 37 % (LEVELS / 2));
	}

	const int64_t changed = kept_from - start;
	const int64_t fresh = progress->settled < (size_t)count ? (int64_t)progress->settled : count;

	for (int64_t i = 0; i < fresh; i++) {
		POKE(*last_stack_at(cache, start + i), PEEK(cache->fresh[i]));
		POKE(cache->level_hints[PEEK(cache->fresh_hints[i])], (uint16_t)(start + i));
	}
	capture->lesson = (struct lesson){(uint32_t)start, (uint32_t)(changed < fresh	? fresh
								      : changed < count ? changed
											: count)};
}

/* Steps until it meets the last stack, or the capture ends. True if it has met it. */
static WALK_TEXT NEVER_INLINE bool step_to_last_stack(struct capture *capture, struct progress *progress,
						      struct unloadables *unloadables, enum fast_end *end)
{
	cache_word rare = 0;

	settle_followed(capture->cache, progress, capture->count);

	const bool has_met = step_by_cached_rules(capture, progress, unloadables, &rare);

	if (rare)
		*end = take_rare_frame(capture, rare);
	else if (!has_met && capture->count < capture->request.max)
		*end = FAST_UNKNOWN;
	progress->has_stepped |= progress->settled != capture->count;
	progress->settled = capture->count;
	return has_met;
}

/* Follows the last stack where it is right, and steps where it is not. `follower` is a prediction's, or just room. */
ALWAYS_INLINE enum fast_end take_frames(struct capture *capture, struct follower *follower, bool is_predicted,
					int64_t start, struct unloadables *unloadables)
{
	struct trace_cache *const cache = capture->cache;
	struct progress progress = {.level = start, .has_level = is_predicted};
	enum fast_end end = FAST_FULL;
	size_t learnt_at = SIZE_MAX;

	for (bool follows = is_predicted;;) {
		cache_word rare = 0;

		if (!follows) {
			follows = step_to_last_stack(capture, &progress, unloadables, &end);
		} else if (follow_last_stack(capture, follower, unloadables, &rare)) {
			end = FAST_COMPLETE;
		} else {
			follows = rare != 0;
			end = rare ? take_rare_frame(capture, rare) : FAST_FULL;
		}
		if (end == FAST_UNKNOWN) {
			const bool may_learn = !capture->request.is_short_of_stack && learnt_at != capture->count;

			learnt_at = capture->count;
			end = may_learn && fuw_local_learn_rule(capture->frame.pc) ? FAST_FULL : FAST_STUCK;
		}
		if (end != FAST_FULL || capture->count == capture->request.max)
			break;
		if (follows)
			*follower = follower_at(capture->request, capture->count, capture->frame, capture->top,
						last_stack_at(cache, progress.level));
	}
	clear_flags(capture);
	capture->was_predicted = is_predicted && !progress.has_stepped;
	if (capture->was_predicted)
		return end;

	/* Below the stack before, and where a wrong prediction was laid over it, nothing can be taken from it. */
	const int64_t before = PEEK(cache->start_before), overlaid = is_predicted ? start + predicted_length(cache) : 0;

	COUNT(is_predicted ? COUNT_WRONG_PREDICTIONS : COUNT_NO_PREDICTION);
	keep_as_last_stack(capture, &progress, end, overlaid > before ? overlaid : before);
	return end;
}

/* The thread's own stack or a registered one. Of any other, only the page that we are running on is known. */
static NEVER_INLINE bool find_top(struct capture *capture, struct self self, uint64_t slot)
{
	struct span stack = thread_stack(self);

	capture->prober = (struct prober){0};
	if (!span_holds(stack, slot) && !on_registered_stack(self, slot, &stack))
		stack = fuw_thread_prove_stack(self, &capture->prober, slot);
	capture->is_foreign = !span_holds(stack, slot);
	capture->top = capture->is_foreign ? page_of(slot) + PROBE_PAGE : stack.high;
	return capture->frame.sp < capture->top || raise_top(capture);
}

static NEVER_INLINE bool skip_frames(struct capture *capture, struct unloadables *unloadables)
{
	for (; capture->request.skip; capture->request.skip--)
		if (!step_by_rule(&capture->frame, word_rule(cached_word(return_rules, unloadables, capture->frame.pc)),
				  capture->top))
			return false;
	return true;
}

static void correct_prediction(const struct capture *capture, enum fast_end end)
{
	if (end == FAST_STUCK && word_is(rule_cache_get(return_rules, capture->frame.pc), WORD_SIGNAL)) {
		/* Samples land anywhere, so they follow no history, and would only wait for its cold memory. */
		forget_history(capture->cache);
	} else if (!capture->was_predicted && !capture->request.wants_id) {
		const size_t naming = capture->lesson.length > NAMING_FRAMES ? capture->lesson.length : NAMING_FRAMES;
		const uint64_t name =
			frames_checksum(capture->request.pcs, naming < capture->count ? naming : capture->count);

		fuw_prediction_correct(capture->cache, capture->lesson, (uint32_t)(name >> (64 - HISTORY_NAME_BITS)),
				       0);
	}
}

WALK_TEXT enum fast_end fuw_fast_path_finish(struct capture *capture, const struct entry *entry, size_t count,
					     uint64_t pc, uint64_t sp)
{
	const struct self self = thread_self();
	const struct span stack = thread_stack(self);
	struct request *const request = &capture->request;
	struct unloadables unloadables;

	unloadables.count = 0;
	capture->count = capture->flagged = 0;
	capture->frame = frame_of_entry(entry);
	capture->top = stack.high;
	capture->is_foreign = false;
	if (request->max > largest_room)
		request->max = largest_room;
	if (UNLIKELY(!span_holds(stack, capture->frame.sp))) {
		count = NOTHING_TRIED;
		if (!find_top(capture, self, (uintptr_t)&entry->pc))
			return FAST_STUCK;
	}
	if (UNLIKELY(!request->max || (request->skip && !skip_frames(capture, &unloadables))))
		return FAST_STUCK;

	struct trace_cache *const cache = capture->cache = trace_cache_of(self);
	const int64_t start = count == NOTHING_TRIED ? predict(cache, capture->frame.sp, kind_of_capture(*request))
			      : count == NOTHING_PREDICTED ? -1
							   : PEEK(cache->start);
	struct follower follower = follower_at(*request, 0, capture->frame, capture->top, last_stack_at(cache, start));

	/* A signal handler may have moved the last stack. Any level will do that leaves the follower inside it. */
	if (count < NOTHING_PREDICTED && (size_t)start + count <= LEVELS) {
		follower.index += (int64_t)count;
		follower.pc = pc;
		follower.depth = sp - capture->top;
	}

	const enum fast_end end = take_frames(capture, &follower, start >= 0, start, &unloadables);

	correct_prediction(capture, end);
	if (end == FAST_FULL && request->wants_stop && !cached_word(return_rules, &unloadables, capture->frame.pc))
		return FAST_STUCK;
	return end;
}

WALK_TEXT enum fast_end fuw_fast_path_resume(struct capture *capture, struct unloadables *unloadables)
{
	struct trace_cache *const cache = trace_cache_of(thread_self());
	struct follower follower;

	COUNT(COUNT_RESUMPTIONS);
	capture->cache = cache;
	capture->is_foreign = false;
	/* The last stack is about to be another than the one that the id names. */
	if (word_key(PEEK(cache->history)) & HISTORY_IS_ID)
		forget_history(cache);
	capture->count = capture->flagged = 0;
	return take_frames(capture, &follower, false, 0, unloadables);
}
