/* The whole of the fast path: every kind of word, unloadables, and recording what the trace cache did not know. */
#include "self/capture/run.h"

enum { SHORTEST_RECORDING = 64 };

/* What a recording has left of the ring. next is NULL before it begins, and equals end when the ring is used up. */
struct recording {
	struct trace_cache *cache;
	_Atomic cache_word *next, *end;
};

static inline void begin_recording(struct recording *recording, struct self self, uint32_t mask)
{
	struct trace_cache *const cache = trace_cache_to_write(self);
	const uint32_t cursor = atomic_load_explicit(&cache->cursor, memory_order_relaxed);
	const uint32_t end = mask + 1;
	const uint32_t first = cursor < end - SHORTEST_RECORDING ? cursor : 0;

	*recording = (struct recording){cache, &cache->ring[first], &cache->ring[end]};
}

static inline void record_head(const struct recording *recording, struct head head)
{
	atomic_store_explicit(head.entry, (uint16_t)((uint32_t)(recording->next - recording->cache->ring) | head.tag),
			      memory_order_relaxed);
}

/* Stores the frame and steps by a word with a size. False, and nothing done, for any other word or beyond the top. */
ALWAYS_INLINE bool run_step(struct run *run, cache_word word)
{
	const uint64_t slot = word_slot(word), drop = (uint64_t)word_drop(word);

	if (UNLIKELY(run->depth >= drop))
		return false;
	run->end[run->index++] = (void *)run->pc;
	run->depth -= drop;
	run->pc = load_word(run_sp(run) + (uint64_t)word_ra_offset(word)) & host_pc_mask();
	run->fp_at = choose(slot, run->depth + slot * HOST_FRAME_UNIT, run->fp_at);
	return true;
}

/*
 * Follows the row while it guesses right, the frames have sizes and there is room. Gives the word at which it
 * stopped, unless the room is used up. With an unloadable module it also knows that one's keys; with a copy it records.
 */
ALWAYS_INLINE cache_word run_follow(struct run *run, const struct unloadable *unloadable, _Atomic cache_word *copy)
{
	const int64_t first = run->index;
	const _Atomic cache_word *const row = run->row - first;
	cache_word word;

	do {
		const int64_t index = run->index;
		const uint64_t key = unloadable ? choose(run->pc - unloadable->start < unloadable->size,
							 run->pc + unloadable->delta, run->pc)
						: run->pc;

		word = atomic_load_explicit(&row[index], memory_order_relaxed);
		if (UNLIKELY(word_key(word) != key) || !run_step(run, word))
			break;
		if (copy)
			atomic_store_explicit(&copy[index - first], word, memory_order_relaxed);
	} while (LIKELY(run->index));
	run->index = (int64_t)opaque((uint64_t)run->index);
	run->row = row + run->index;
	COUNT_MANY(COUNT_TRACE_FRAMES, run->index - first);
	return word;
}

/* For a rule that is no mere size. Stores the frame and steps, unless that needs the walker. */
ALWAYS_INLINE bool step_by_rule(struct run *run, struct rule rule)
{
	if ((rule.kind != RULE_SP && rule.kind != RULE_FP) || rule.flags & ~(RULE_SAVES_FP | RULE_DERIVED))
		return false;

	const uint64_t sp = run_sp(run), room = -run->depth;
	const uint64_t size = (rule.kind == RULE_SP ? 0 : run_fp(run) - sp) + (uint64_t)rule.cfa_offset;
	const int64_t ra_offset = rule_ra_offset(host_machine(), rule);
	const int64_t lowest = rule.flags & RULE_SAVES_FP ? rule.saved_offset : ra_offset;

	/* Both words lie inside the frame, and the frame below the top. */
	if (size >= room || ra_offset > -8 || lowest > ra_offset || size < (uint64_t)-lowest)
		return false;
	run->end[run->index++] = (void *)run->pc;
	run->depth += size;
	run->pc = load_word(sp + size + (uint64_t)ra_offset) & host_pc_mask();
	if (rule.flags & RULE_SAVES_FP)
		run_set_fp(run, sp + size + (uint64_t)rule.saved_offset);
	return true;
}

ALWAYS_INLINE cache_word follow(struct run *run, const struct unloadable *unloadable, struct recording *recording)
{
	const int64_t first = run->index, room = recording->end - recording->next;

	if (!room)
		return unloadable->size ? run_follow(run, unloadable, NULL) : run_follow(run, NULL, NULL);

	/* The run is given no more room than the ring has. */
	const int64_t held_back = -first > room ? -first - room : 0;

	run->end -= held_back;
	run->index += held_back;

	const cache_word word = run_follow(run, unloadable, recording->next);
	const bool has_word = run->index != 0;

	run->end += held_back;
	run->index -= held_back;
	recording->next += run->index - first;
	return has_word ? word : 0;
}

/* Whether a word of a row is the one for pc. It may change which unloadable is the current one. */
ALWAYS_INLINE bool word_fits(cache_word word, uint64_t pc, struct unloadable *current, struct unloadables *unloadables)
{
	if (word_key(word) == pc)
		return true;

	const struct unloadable *const unloadable = unloadable_for_word(unloadables, word, pc);

	if (unloadable)
		*current = *unloadable;
	return unloadable != NULL;
}

WALK_TEXT bool fuw_run(struct run *shared, struct self self, struct unloadables *unloadables)
{
	struct run run = *shared;
	struct recording recording = {trace_cache_to_read(self), NULL, NULL};
	const struct module *const sampled = atomic_load_explicit(&self.thread->module, memory_order_acquire);
	struct unloadable unloadable = {0};
	struct head last_head = {0};
	bool is_complete = false;

	COUNT(COUNT_RUNS);

	cache_word word = atomic_load_explicit(run.row, memory_order_relaxed);

	while (run.index) {
		if (!word_fits(word, run.pc, &unloadable, unloadables)) {
			struct head head = trace_head(recording.cache, run.mask, run.pc, run_sp(&run));

			/* Where the caches are cold, the misses of all three levels overlap. */
			__builtin_prefetch((const void *)&fuw_return_words[rule_cache_place(return_rules, run.pc)]);
			if (sampled && sampled->table.data)
				fuw_table_prefetch(&sampled->table, run.pc - 1 - sampled->image.bias);
			if (last_head.entry && !recording.next && trace_should_drop(self))
				trace_drop(last_head);
			last_head = head;

			const uint32_t place = head_place(head);

			run.row = place <= run.mask ? &recording.cache->ring[place] : fuw_no_row;
			for (uint64_t line = 1; line <= 3; line++)
				__builtin_prefetch((const void *)((uintptr_t)run.row + 64 * line));
			word = atomic_load_explicit(run.row, memory_order_relaxed);
			if (!word_fits(word, run.pc, &unloadable, unloadables)) {
				word = cached_word(return_rules, unloadables, run.pc);
				if (!word)
					break;
				run.row = fuw_no_row;
				if (!recording.next) {
					begin_recording(&recording, self, run.mask);
					head = trace_head(recording.cache, run.mask, run.pc, run_sp(&run));
				}
				COUNT(COUNT_RULE_CACHE_FRAMES);
				COUNT_MANY(COUNT_TRACE_FRAMES, -1);
			}
			if (recording.next != recording.end)
				record_head(&recording, head);
		}
		if (recording.next != recording.end)
			atomic_store_explicit(recording.next++, word, memory_order_relaxed);
		if (!run_step(&run, word)) {
			is_complete = word_is(word, WORD_END);
			if (is_complete)
				run.end[run.index++] = (void *)run.pc;
			if (is_complete || !(word_is(word, WORD_FRAME_RECORD) ? step_by_rule(&run, frame_record_rule)
									      : step_by_rule(&run, word_rule(word))))
				break;
		}
		COUNT(COUNT_TRACE_FRAMES);
		if (run.row == fuw_no_row) {
			word = 0;
			continue;
		}
		run.row++;
		if (run.index)
			word = follow(&run, &unloadable, &recording);
	}
	if (recording.next)
		atomic_store_explicit(&recording.cache->cursor, (uint32_t)(recording.next - recording.cache->ring),
				      memory_order_relaxed);
	run.last_word = word;
	*shared = run;
	return is_complete;
}
