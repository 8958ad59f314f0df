/* The step from a frame to its caller by a cache word. It reads what the walker's step reads. Signal-safe. */
#ifndef FUW_SELF_CAPTURE_STEP_H
#define FUW_SELF_CAPTURE_STEP_H

#include "self/capture/word.h"

/* A frame whose pc is a return address. */
struct fast_frame {
	uint64_t pc, sp;
	uint64_t fp_at; /* where the frame pointer's value lies: most frames never need it */
};

/* Moves to the caller, whose sp is the CFA. */
ALWAYS_INLINE void enter_caller(struct fast_frame *frame, uint64_t cfa, int64_t ra_offset)
{
	frame->sp = cfa;
	frame->pc = load_word(cfa + (uint64_t)ra_offset) & host_pc_mask();
}

/* Each of these gives false, and changes nothing, unless all that it reads lies between sp and top. */

ALWAYS_INLINE bool step_by_size(struct fast_frame *frame, cache_word word, uint64_t top)
{
	const uint64_t cfa = frame->sp - (uint64_t)word_drop(word);

	if (UNLIKELY(cfa >= top))
		return false;
	frame->fp_at = choose(word_slot(word), cfa + (uint64_t)slot_offset(word_slot(word)), frame->fp_at);
	enter_caller(frame, cfa, word_ra_offset(word));
	return true;
}

ALWAYS_INLINE bool step_by_record(struct fast_frame *frame, uint64_t top)
{
	const uint64_t record = load_word(frame->fp_at);

	if (UNLIKELY(record < frame->sp || record >= top - 16))
		return false;
	frame->fp_at = record;
	enter_caller(frame, record + 16, -8);
	return true;
}

/* For the rules that fit no word: large frames, and those derived from machine code. */
static inline bool step_by_rule(struct fast_frame *frame, struct rule rule, uint64_t top)
{
	if ((rule.kind != RULE_SP && rule.kind != RULE_FP) || rule.flags & ~(RULE_SAVES_FP | RULE_DERIVED))
		return false;

	const uint64_t cfa = (rule.kind == RULE_SP ? frame->sp : load_word(frame->fp_at)) + (uint64_t)rule.cfa_offset;
	const int64_t ra_offset = rule_ra_offset(host_machine(), rule);
	const int64_t lowest = rule.flags & RULE_SAVES_FP ? rule.saved_offset : ra_offset;

	if (cfa < frame->sp || cfa >= top || ra_offset > -8 || lowest > ra_offset ||
	    cfa - frame->sp < (uint64_t)-lowest)
		return false;
	if (rule.flags & RULE_SAVES_FP)
		frame->fp_at = cfa + (uint64_t)rule.saved_offset;
	enter_caller(frame, cfa, ra_offset);
	return true;
}

#endif
