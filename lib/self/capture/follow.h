/*
 * Holds the last stack against the real one, frame by frame. A word says how large its frame is, so the next slot is
 * one addition away, and the loads do not wait for each other. Signal-safe.
 */
#ifndef FUW_SELF_CAPTURE_FOLLOW_H
#define FUW_SELF_CAPTURE_FOLLOW_H

#include "self/capture/follow_x86_64.h"
#include "self/capture/step.h"
#include "self/capture/trace_cache.h"
#include "self/space/unloadable.h"

/* The index and the depth are negative and count up to zero, so that each addition is its own test. */
struct follower {
	const _Atomic cache_word *words; /* these three point to the entry after the last that there is room for */
	void **pcs;
	uintptr_t *sps;
	int64_t index;
	uint64_t pc;
	uint64_t top, depth; /* sp is their sum */
	int64_t first_index; /* of the frame at which it began */
	uint64_t first_fp_at;
};

/* What the loops are compiled for, so that each pays only for what it uses. */
struct follow_style {
	bool has_sps;
	bool has_module; /* only words of that module count; otherwise only those of permanent ones */
	struct unloadable module;
};

ALWAYS_INLINE bool word_is_for(cache_word word, uint64_t pc, struct follow_style style)
{
	return style.has_module
		       ? pc - style.module.start < style.module.size && word_key(word) == pc + style.module.delta
		       : word_key(word) == pc;
}

ALWAYS_INLINE void follower_store(struct follower *follower, uint64_t depth, struct follow_style style)
{
	follower->pcs[follower->index] = (void *)follower->pc;
	if (style.has_sps)
		follower->sps[follower->index] = follower->top + depth;
	follower->index = (int64_t)opaque((uint64_t)follower->index) + 1;
}

/* Through frames of fixed size. */
ALWAYS_INLINE void follow_sizes(struct follower *follower, struct follow_style style)
{
#ifdef __x86_64__
	if (style.has_module && style.has_sps)
		FOLLOW_FOURS(follower, style.module, 1, 1);
	else if (style.has_module)
		FOLLOW_FOURS(follower, style.module, 1, 0);
	else if (style.has_sps)
		FOLLOW_FOURS(follower, style.module, 0, 1);
	else
		FOLLOW_FOURS(follower, style.module, 0, 0);
	follower->pc = load_word(follower->top + follower->depth - 8);
	if (LIKELY(follower->index <= -4) || !follower->index)
		return;
#endif
	do {
		const cache_word word = PEEK(follower->words[follower->index]);
		const uint64_t drop = (uint64_t)word_drop(word), depth = follower->depth;

		if (UNLIKELY(!word_is_for(word, follower->pc, style)))
			break;
		if (UNLIKELY(!host_subtract_borrows(&follower->depth, drop))) {
			follower->depth = opaque(follower->depth) + drop;
			break;
		}
		follower_store(follower, depth, style);
		follower->pc = load_word(follower->top + opaque(follower->depth) + (uint64_t)word_ra_offset(word)) &
			       host_pc_mask();
	} while (LIKELY(follower->index));
}

/*
 * Where the frame pointer's value lies: looks back for the frame that saved it last. 0 if another capture has changed a
 * word meanwhile. Without `unloadables`, all frames on the way are in permanent modules.
 */
ALWAYS_INLINE uint64_t follower_fp_at(const struct follower *follower, struct unloadables *unloadables)
{
	uint64_t sp = follower->top + follower->depth;

	for (int64_t index = follower->index; index-- > follower->first_index;) {
		const cache_word word = PEEK(follower->words[index]);
		const uint64_t pc = (uintptr_t)follower->pcs[index];

		if (UNLIKELY(word_key(word) != pc) && !(unloadables && unloadable_for_word(unloadables, word, pc)))
			return 0;
		if (!word_has_size(word))
			return word_is(word, WORD_FRAME_RECORD) ? sp - 16 : 0;
		if (word_slot(word))
			return sp + (uint64_t)slot_offset(word_slot(word));
		sp += (uint64_t)word_drop(word);
	}
	return follower->first_fp_at;
}

/*
 * Through frames that keep a frame record; the current one does. Each record is where the frame pointer says. While
 * that is also where the word guesses, the next loads need not wait for it.
 */
ALWAYS_INLINE void follow_records(struct follower *follower, uint64_t fp_at, struct follow_style style)
{
	const uint64_t highest = follower->top - 16 - 1;
	uint64_t record = load_word(fp_at);

	if (UNLIKELY(record < follower->top + follower->depth || record > highest))
		return;
	follower_store(follower, follower->depth, style);
	for (;;) {
		follower->pc = load_word(record + 8) & host_pc_mask();
		if (UNLIKELY(!follower->index))
			break;

		const cache_word word = PEEK(follower->words[follower->index]);
		const uint64_t size = (uint64_t)(uint16_t)word - WORD_FRAME_RECORD, next = record + 16 + 8 * size;

		if (UNLIKELY(!word_is_for(word, follower->pc, style) || size >= WORD_NUMBERS || next > highest ||
			     opaque(next) != load_word(record)))
			break;
		follower_store(follower, record + 16 - follower->top, style);
		record = next;
	}
	follower->depth = record + 16 - follower->top;
}

/* Goes on while the words are right, common, and in the one module. True when it has stored the outermost frame. */
ALWAYS_INLINE bool follow(struct follower *follower, struct follow_style style, struct unloadables *unloadables)
{
	for (;;) {
		follow_sizes(follower, style);
		if (!follower->index)
			return false;

		const cache_word word = PEEK(follower->words[follower->index]);
		const int64_t first = follower->index;

		if (!word_is_for(word, follower->pc, style))
			return false;
		if (word_is(word, WORD_END)) {
			follower_store(follower, follower->depth, style);
			return true;
		}

		const uint64_t fp_at = word_is(word, WORD_FRAME_RECORD) ? follower_fp_at(follower, unloadables) : 0;

		if (fp_at)
			follow_records(follower, fp_at, style);
		if (follower->index == first || !follower->index)
			return false;
	}
}

/* Follows from module to module. `rare` gets the word of a frame that is as guessed but that it cannot take. */
bool fuw_follow_modules(struct follower *follower, struct unloadables *unloadables, cache_word *rare);
bool fuw_follow_modules_with_sps(struct follower *follower, struct unloadables *unloadables, cache_word *rare);

/* The same, for a capture that has not met an unloadable module yet. */
bool fuw_follow_into_unloadables(struct follower *follower);

#endif
