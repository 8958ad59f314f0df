#include "self/capture/fast_path.h"

/* How many inner frames name a stack, at least. Fewer predict worse, and more take longer to learn. */
enum { NAMING_FRAMES = 6 };

/* How the frames taken so far relate to the last stack. */
struct progress {
	int64_t level;	      /* that frame 0 would have, going by the frames that were followed last */
	size_t settled;	      /* the frames before this one have their words in `fresh`; the others were followed */
	size_t must_step;     /* this frame is not looked for in the last stack: a follower has failed there */
	size_t learnt_at;     /* the last frame whose rule had to be read */
	struct unloadable in; /* the unloadable module that was stepped in last */
	bool has_level;
	bool follows;	 /* the current frame is in the last stack */
	bool is_unknown; /* the current frame has no cached rule */
};

/* A foreign stack is readable as far as it has been probed. Larger steps than this are the walker's. */
static bool raise_top(struct capture *capture)
{
	if (!capture->is_foreign || capture->top - capture->frame.sp > 2 * (uint64_t)PROBE_PAGE)
		return false;

	const uint64_t gained =
		fuw_probe_next_pages(&capture->prober, capture->top, capture->likely_end >= capture->top + PROBE_PAGE);

	capture->top += gained;
	return gained;
}

/* `pc` is the frame's place in the request's pcs. */
ALWAYS_INLINE void store_frame(const struct request *request, void **pc, struct fast_frame frame)
{
	*pc = (void *)frame.pc;
	if (UNLIKELY(request->sps))
		request->sps[pc - request->pcs] = frame.sp;
}

/* Nearly all frames have no flag, so they are cleared together. */
static inline void clear_flags(struct capture *capture)
{
	if (capture->request.flags)
		memset(capture->request.flags + capture->flagged, 0, capture->count - capture->flagged);
	capture->flagged = capture->count;
}

static inline void add_flags(struct capture *capture, uint8_t flags)
{
	if (flags && capture->request.flags) {
		clear_flags(capture);
		capture->request.flags[capture->count - 1] = flags;
	}
}

/* Takes the current frame by any rule. */
static NEVER_INLINE enum fast_end take_rare_frame(struct capture *capture, cache_word word, uint8_t flags)
{
	const struct fast_frame frame = capture->frame;
	const struct rule rule = word_rule(word);

	if (rule.kind != RULE_END && rule.kind != RULE_SP && rule.kind != RULE_FP)
		return rule.kind == RULE_SIGNAL && !rule.flags && !flags ? FAST_SIGNAL : FAST_STUCK;
	while (rule.kind != RULE_END && !step_by_rule(&capture->frame, rule, capture->top))
		if (!raise_top(capture))
			return FAST_STUCK;
	store_frame(&capture->request, capture->request.pcs + capture->count++, frame);
	add_flags(capture, flags | (rule.flags & RULE_DERIVED ? FUW_FRAME_DERIVED : 0));
	return rule.kind == RULE_END ? FAST_COMPLETE : FAST_GOES_ON;
}

/* Takes the frame that a ucontext describes, if it lies above the current one and below the top. */
ALWAYS_INLINE enum fast_end take_interrupted_frame(struct capture *capture, uint64_t context)
{
	const struct fast_frame frame = frame_of_context(context), below = capture->frame;

	if (!PEEK(thread_self().thread->context_offset))
		fuw_prefetch_for_sample(context, (struct span){below.sp, capture->top});
	if (frame.sp <= below.sp || frame.sp >= capture->top || !address_is_key(frame.pc))
		return FAST_STUCK;

	cache_word word = rule_cache_get(interrupted_rules, frame.pc);

	if (!word_has_rule(word))
		word = capture->request.is_short_of_stack ? 0 : fuw_local_learn_rule(frame.pc, FUW_FRAME_INTERRUPTED);
	capture->frame = frame;

	const enum fast_end end = take_rare_frame(capture, word, FUW_FRAME_INTERRUPTED);

	if (end == FAST_STUCK)
		capture->frame = below;
	return end;
}

static inline uint64_t context_in_signal_frame(uint64_t sp)
{
	return sp + 8 * (uint64_t)context_layout_for(host_machine())->in_signal_frame;
}

/* Takes a signal's trampoline and the frame that it interrupted, or neither. */
ALWAYS_INLINE enum fast_end take_signal_frames(struct capture *capture)
{
	const uint64_t sp = capture->frame.sp;
	const uint64_t context = context_in_signal_frame(sp);
	const size_t count = capture->count;

	if (context + CONTEXT_BYTES > capture->top || count + 2 > capture->request.max)
		return FAST_STUCK;
	clear_flags(capture);
	store_frame(&capture->request, capture->request.pcs + capture->count++, capture->frame);
	add_flags(capture, FUW_FRAME_SIGNAL);

	const enum fast_end end = take_interrupted_frame(capture, context);

	if (end == FAST_STUCK)
		capture->count = capture->flagged = count;
	else
		capture->signal_sp = sp;
	return end;
}

/* Moves the capture along as far as the last stack is right. True when it is complete. */
ALWAYS_INLINE bool follow_last_stack(struct capture *capture, struct follower *follower,
				     struct unloadables *unloadables, cache_word *rare)
{
	const bool is_complete =
		(follower->sps ? fuw_follow_modules_with_sps : fuw_follow_modules)(follower, unloadables, rare);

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
		POKE(cache->fresh[i].word, PEEK(*last_stack_at(cache, progress->level + (int64_t)i)));
		POKE(cache->fresh[i].hint, 0);
	}
	progress->settled = count;
}

/*
 * Takes frames by the rule cache, in permanent modules and the one that `in` is. Gives the word of a frame that it
 * cannot take, or 0. It makes no call, so that all it needs stays in registers.
 */
ALWAYS_INLINE cache_word step_by_cached_rules(struct capture *capture, struct progress *progress, bool teaches)
{
	struct trace_cache *const cache = capture->cache;
	const struct unloadable *const in = &progress->in;
	const size_t first = capture->count, room = capture->request.max - first;
	struct fast_frame frame = capture->frame;
	struct fresh_frame *fresh = cache->fresh + (first < LEVELS ? first : LEVELS);
	void **pc = capture->request.pcs + first, **const end = pc + (room < LEVELS ? room : LEVELS);
	cache_word word;

	do {
		const struct fast_frame taken = frame;
		const uint64_t key = UNLIKELY(frame.pc - in->start < in->size) ? frame.pc + in->delta : frame.pc;
		const uint64_t hint = (frame.pc + frame.sp / 4) % LEVEL_HINTS;
		const int64_t level = teaches ? PEEK(cache->level_hints[hint]) : 0;

		if (teaches && UNLIKELY(word_key(PEEK(*last_stack_at(cache, level))) == key) &&
		    pc != capture->request.pcs + progress->must_step) {
			progress->level = level - (pc - capture->request.pcs);
			progress->follows = progress->has_level = true;
			word = 0;
			break;
		}
		/* A damaged stack may hold what looks like the key of a build. */
		word = LIKELY(!(frame.pc & HOST_SPARE_ADDRESS_BIT)) ? rule_cache_get(return_rules, key) : 0;
		if (word_has_size(word) ? !step_by_size(&frame, word, capture->top)
					: !word_is(word, WORD_FRAME_RECORD) || !step_by_record(&frame, capture->top))
			break;
		store_frame(&capture->request, pc, taken);
		if (teaches) {
			POKE(fresh->hint, hint);
			POKE(fresh++->word,
			     word_has_size(word) ? word : word | (frame.fp_at - taken.sp) / 8 % WORD_NUMBERS);
		}
	} while (LIKELY(++pc != end));
	POKE(fresh->hint, 0);
	POKE(fresh->word, word);
	capture->frame = frame;
	capture->count = (size_t)(pc - capture->request.pcs);
	COUNT_MANY(COUNT_STEPPED_FRAMES, capture->count - first);
	progress->is_unknown = !progress->follows && pc != end && !word_has_rule(word);
	return pc != end ? word : 0;
}

static NEVER_INLINE cache_word step_to_last_stack(struct capture *capture, struct progress *progress)
{
	settle_followed(capture->cache, progress, capture->count);
	return step_by_cached_rules(capture, progress, true);
}

static NEVER_INLINE cache_word step_to_end(struct capture *capture, struct progress *progress)
{
	return step_by_cached_rules(capture, progress, false);
}

/* Makes the frames that were taken the last stack, and works out what a prediction of them must hold. */
static void keep_as_last_stack(struct capture *capture, struct progress *progress, enum fast_end end, int64_t kept_from)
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

	const int64_t fresh = progress->settled < (size_t)count ? (int64_t)progress->settled : count;
	const int64_t length = kept_from - start > fresh ? kept_from - start : fresh;

	for (int64_t i = 0; i < fresh; i++) {
		POKE(*last_stack_at(cache, start + i), PEEK(cache->fresh[i].word));
		POKE(cache->level_hints[PEEK(cache->fresh[i].hint)], (uint16_t)(start + i));
	}
	capture->lesson = (struct lesson){(uint16_t)start, (uint16_t)(length < count ? length : count),
					  .is_all_new = 4 * fresh > 3 * count};
}

/* For a frame whose key has no rule in the cache: finds its module, or reads its rule. False if neither helps. */
static NEVER_INLINE bool learn_frame(struct capture *capture, struct progress *progress, cache_word word,
				     struct unloadables *unloadables)
{
	const uint64_t pc = capture->frame.pc;
	const struct unloadable *in = unloadable_at(unloadables, pc, word_number(word));

	if (in && pc - progress->in.start >= progress->in.size) {
		progress->in = *in;
		return true;
	}
	if (capture->request.is_short_of_stack || progress->learnt_at == capture->count || !pc)
		return false;
	progress->learnt_at = capture->count;
	return fuw_local_learn_rule(pc, 0);
}

/* Follows the last stack where it is right, and steps where it is not. `follower` is a prediction's, or just room. */
static NEVER_INLINE enum fast_end take_frames(struct capture *capture, struct follower *follower, int64_t start,
					      struct unloadables *unloadables)
{
	struct trace_cache *const cache = capture->cache;
	const bool is_predicted = start >= 0,
		   teaches = is_predicted || capture->request.wants_id || !takes_a_rest(cache);
	/* Without a prediction, frame 0 must be stepped: its pc may not lie where a follower looks for it. */
	struct progress progress = {.level = start,
				    .settled = capture->count,
				    .learnt_at = SIZE_MAX,
				    .has_level = is_predicted,
				    .follows = is_predicted};
	enum fast_end end = FAST_GOES_ON;

	capture->was_predicted = is_predicted;
	capture->has_history = teaches;
	for (;;) {
		cache_word rare = 0;

		if (!progress.follows) {
			const size_t count = capture->count;

			rare = (teaches ? step_to_last_stack : step_to_end)(capture, &progress);
			if (progress.is_unknown)
				end = learn_frame(capture, &progress, rare, unloadables) ? FAST_GOES_ON : FAST_STUCK;
			else if (rare)
				end = take_rare_frame(capture, rare, 0);
			capture->was_predicted &= count == capture->count;
			progress.settled = capture->count;
		} else if (follow_last_stack(capture, follower, unloadables, &rare)) {
			end = FAST_COMPLETE;
		} else {
			progress.follows = rare != 0;
			progress.must_step = capture->count;
			end = rare ? take_rare_frame(capture, rare, 0) : FAST_GOES_ON;
		}
		if (end == FAST_SIGNAL) {
			settle_followed(cache, &progress, capture->count);
			end = take_signal_frames(capture);
			progress.settled = capture->count;
			/* Samples land anywhere, so they follow no history, and would only wait for its cold memory. */
			capture->has_history = capture->was_predicted = progress.follows = false;
		}
		if (end != FAST_GOES_ON || capture->count == capture->request.max)
			break;
		if (progress.follows)
			*follower = follower_at(capture->request, capture->count, capture->frame, capture->top,
						last_stack_at(cache, progress.level));
	}
	clear_flags(capture);
	if (capture->was_predicted || !teaches)
		return end;

	/* The stack before can lend only frames that it had, and that no wrong prediction has overwritten. */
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

	const struct trace_cache *const cache = trace_cache_of(self);

	capture->is_foreign = !span_holds(stack, slot);
	capture->likely_end = slot - PEEK(cache->sp) + PROBE_PAGE < 2 * (uint64_t)PROBE_PAGE ? PEEK(cache->end_sp) : 0;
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

static void correct_prediction(const struct capture *capture)
{
	if (!capture->has_history) {
		forget_history(capture->cache);
	} else if (!capture->was_predicted && !capture->request.wants_id) {
		const size_t naming = capture->lesson.length > NAMING_FRAMES ? capture->lesson.length : NAMING_FRAMES;
		const uint64_t name =
			frames_checksum(capture->request.pcs, naming < capture->count ? naming : capture->count);

		fuw_prediction_correct(capture->cache, capture->lesson, (uint32_t)(name >> (64 - HISTORY_NAME_BITS)),
				       0);
	}
}

/* A word for the next pc proves that the stack goes on. Without one, only the walker can tell. */
static inline enum fast_end checked_end(const struct capture *capture, enum fast_end end,
					struct unloadables *unloadables)
{
	if (end == FAST_GOES_ON && capture->request.wants_stop &&
	    !cached_word(return_rules, unloadables, capture->frame.pc))
		return FAST_STUCK;
	return end;
}

enum fast_end fuw_fast_path_finish(struct capture *capture, const struct entry *entry, size_t count, uint64_t pc,
				   uint64_t sp)
{
	const struct self self = thread_self();
	const struct span stack = thread_stack(self);
	struct request *const request = &capture->request;
	struct unloadables unloadables;

	unloadables.count = 0;
	capture->count = capture->flagged = capture->signal_sp = 0;
	capture->frame = frame_of_entry(entry);
	capture->top = stack.high;
	capture->is_foreign = false;
	if (request->max > largest_room)
		request->max = largest_room;
	if (UNLIKELY(!span_holds(stack, capture->frame.sp)) && !find_top(capture, self, (uintptr_t)&entry->pc))
		return FAST_STUCK;
	if (UNLIKELY(!request->max || (request->skip && !skip_frames(capture, &unloadables))))
		return FAST_STUCK;

	struct trace_cache *const cache = capture->cache = trace_cache_of(self);
	const int64_t start = count == NOTHING_TRIED ? predict(cache, capture->frame.sp, kind_of_capture(*request))
			      : count == NOTHING_PREDICTED ? -1
							   : PEEK(cache->start);
	struct follower follower = follower_at(*request, 0, capture->frame, capture->top, last_stack_at(cache, start));

	/* A signal handler may have moved the last stack. Any level will do that leaves the follower inside it. */
	if (count < NOTHING_PREDICTED && (size_t)start + count <= LEVELS && sp < capture->top) {
		follower.index += (int64_t)count;
		follower.pc = pc;
		follower.depth = sp - capture->top;
	}

	const enum fast_end end = take_frames(capture, &follower, start, &unloadables);

	POKE(self.thread->context_offset,
	     capture->signal_sp ? (uint32_t)(context_in_signal_frame(capture->signal_sp) - (uintptr_t)(entry + 1)) : 0);
	POKE(cache->end_sp, capture->frame.sp);
	correct_prediction(capture);
	return checked_end(capture, end, &unloadables);
}

enum fast_end fuw_fast_path_resume(struct capture *capture, const void *context, struct unloadables *unloadables)
{
	struct trace_cache *const cache = capture->cache = trace_cache_of(thread_self());
	struct follower follower;
	enum fast_end end = FAST_GOES_ON;

	COUNT(COUNT_RESUMPTIONS);
	capture->is_foreign = false;
	capture->count = capture->flagged = capture->signal_sp = 0;
	if (capture->request.max > largest_room)
		capture->request.max = largest_room;
	/* The last stack is about to be another than the one that the id names. */
	if (word_key(PEEK(cache->history)) & HISTORY_IS_ID)
		forget_history(cache);
	if (context)
		end = take_interrupted_frame(capture, (uintptr_t)context);
	if (end == FAST_GOES_ON && capture->count < capture->request.max)
		end = take_frames(capture, &follower, -1, unloadables);
	return checked_end(capture, end, unloadables);
}
