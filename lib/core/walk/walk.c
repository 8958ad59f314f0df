/* The walker's loop: store a frame, step to its caller, and check that the step makes sense. */
#include "core/walk/proof.h"

static bool is_thread_stack(struct walk *walk, uint64_t address)
{
	return !walk->space->is_thread_stack || walk->space->is_thread_stack(walk, address);
}

/*
 * A caller's frame lies above its callee's, except on another stack. Each such descent must reach lower than the
 * last, so no cycle is followed twice.
 */
static bool frame_is_in_order(struct walk *walk, uint64_t callee_sp, bool callee_was_interrupted)
{
	const uint64_t sp = walk_sp(walk);

	/* An interrupted function may have no frame yet, or may have popped its return address. */
	if (sp > callee_sp || (sp == callee_sp && callee_was_interrupted && !walk_is_interrupted(walk)))
		return true;

	const bool changes_stack = walk_is_interrupted(walk) || callee_was_interrupted ||
				   (is_thread_stack(walk, sp) && !is_thread_stack(walk, callee_sp));

	if (!changes_stack || sp >= walk->lowest_descent)
		return false;
	walk->lowest_descent = sp;
	return true;
}

static enum fuw_stop follow_rule(struct walk *walk, struct rule rule)
{
	struct caller caller;

	if (walk->all_registers && !(rule.flags & RULE_DERIVED)) {
		const enum fuw_stop stop = fuw_step_by_cfi(walk);

		/* A table can hold rules from a .debug_frame that is not loaded. */
		if (stop != FUW_STOP_NO_RULE)
			return stop;
	}

	const enum fuw_stop stop = fuw_step_by_rule(walk, rule, &caller);

	if (walk_is_interrupted(walk))
		walk->left_over = walk->registers.known;
	if (stop == STEP_ON)
		walk_enter_caller(walk, &caller, 0);
	return stop;
}

static NEVER_INLINE enum fuw_stop step_from_registered(struct walk *walk, struct rule rule)
{
	bool is_certain;

	return fuw_step_by_frame_record(walk, rule, &is_certain);
}

static enum fuw_stop step(struct walk *walk, struct rule rule, struct proof *proof)
{
	switch (rule.kind) {
	case RULE_END:
		return FUW_STOP_COMPLETE;
	case RULE_SIGNAL:
		return fuw_step_over_signal(walk);
	case RULE_CFI:
		return fuw_step_by_cfi(walk);
	case RULE_PREEMPTED:
		return fuw_step_to_preempted(walk, rule);
	case RULE_KEEPS_FP:
		return step_from_registered(walk, rule);
	case RULE_NONE:
	case RULE_UNKNOWN_CODE:
	case RULE_SWITCH:
	case RULE_SWITCH_BY_DEPTH:
		return fuw_step_in_doubt(walk, rule, proof);
	default:
		return follow_rule(walk, rule);
	}
}

ALWAYS_INLINE enum fuw_stop step_and_check(struct walk *walk, struct rule rule, struct proof *proof)
{
	const bool was_interrupted = walk_is_interrupted(walk);
	const uint64_t sp = walk_sp(walk);
	const enum fuw_stop stop = step(walk, rule, proof);

	if (stop != STEP_ON)
		return stop;
	if (!frame_is_in_order(walk, sp, was_interrupted) &&
	    !(rule_is_switch(rule) && proof_allows_descent(proof, walk_sp(walk))))
		return FUW_STOP_BAD_STACK;
	/* A frame pointer that has been overwritten can point anywhere, also at a zero. */
	if (!walk->registers.pc && !walk_is_interrupted(walk) && is_thread_stack(walk, sp))
		return FUW_STOP_BAD_STACK;
	return STEP_ON;
}

static void store_frame(struct walk *walk, struct rule rule)
{
	if (walk->skip) {
		walk->skip--;
		return;
	}
	walk->pcs[walk->count] = (void *)walk->registers.pc;
	if (walk->sps)
		walk->sps[walk->count] = walk_sp(walk);
	if (walk->flags)
		walk->flags[walk->count] = walk->frame_flags | (rule.kind == RULE_SIGNAL ? FUW_FRAME_SIGNAL : 0) |
					   (rule.flags & RULE_DERIVED ? FUW_FRAME_DERIVED : 0);
	walk->count++;
}

/* If the frame keeps a record of its own, the frame pointer says where it is. */
static bool settle_sp(struct walk *walk, struct rule rule)
{
	uint64_t *const sp = &walk->registers.value[walk->machine->sp];

	if (rule.kind != RULE_SP)
		return rule.kind != RULE_SIGNAL && rule.kind != RULE_CFI && rule.kind != RULE_PREEMPTED;

	const uint64_t settled =
		walk->registers.value[walk->machine->fp] - (uint64_t)((int64_t)rule.saved_offset + rule.cfa_offset);

	if (!(rule.flags & RULE_SAVES_FP) || settled < *sp)
		return false;
	*sp = settled;
	return true;
}

static bool may_run_ahead(const struct walk *walk)
{
	return walk->space->run_ahead && !walk->all_registers && !walk->frame_flags && !walk->sp_is_too_low &&
	       !walk->skip;
}

/* With is_stored, it starts by leaving the frame that the proof has gone back to. */
ALWAYS_INLINE enum fuw_stop walk_frames(struct walk *walk, struct proof *proof, bool is_stored)
{
	for (;; is_stored = false) {
		struct rule rule;

		if (UNLIKELY(is_stored)) {
			rule = proof->rule;
		} else {
			if (may_run_ahead(walk) && walk->space->run_ahead(walk))
				return FUW_STOP_COMPLETE;
			/* Fiber libraries end a stack with a zero. On a thread's own stack, that is damage. */
			if (!walk->registers.pc && !walk_is_interrupted(walk))
				return is_thread_stack(walk, walk_sp(walk)) ? FUW_STOP_BAD_STACK : FUW_STOP_COMPLETE;
			rule = walk->space->rule_for(walk);
			if (rule.kind == RULE_NOT_A_FRAME)
				return FUW_STOP_BAD_STACK;
			if (walk->count == walk->max && !walk->skip)
				return FUW_STOP_FULL;

			const bool has_sp = !walk->sp_is_too_low || settle_sp(walk, rule);

			store_frame(walk, rule);
			if (!has_sp)
				return FUW_STOP_BAD_RULE;
		}

		const enum fuw_stop stop = step_and_check(walk, rule, proof);

		if (stop != STEP_ON)
			return stop;
		/* A read that failed along the way is not what ends the walk. */
		walk->stack_is_cut = false;
	}
}

/* Nearly every stack needs only sp and the frame pointer, so the first try follows no other register. */
enum fuw_stop fuw_walk(struct walk *walk)
{
	const size_t skip = walk->skip;
	const uint32_t vector_granules = walk->registers.vector_granules;
	enum sequel sequel = SEQUEL_WALK_ON;
	struct proof proof;

	proof.state = PROOF_NOT_NEEDED;
	for (;;) {
		const enum fuw_stop stop = walk_frames(walk, &proof, sequel == SEQUEL_STEP_AGAIN);

		if (UNLIKELY(walk->wants_all_registers) && walk->space->rewind) {
			walk_forget_frames(walk);
			walk->skip = skip;
			walk->all_registers = true;
			walk->registers.vector_granules = vector_granules;
			walk->space->rewind(walk);
			proof.state = PROOF_NOT_NEEDED;
			sequel = SEQUEL_WALK_ON;
		} else if (LIKELY(!proof_is_open(&proof)) ||
			   (sequel = fuw_judge_proof(walk, &proof, stop)) == SEQUEL_NONE) {
			return stop;
		}
	}
}

const char *fuw_stop_name(uint32_t stop)
{
	static const char names[][16] = {"complete",   "full",	    "no-rule", "unknown-code",
					 "unreadable", "bad-stack", "bad-rule"};

	return stop < sizeof names / sizeof *names ? names[stop] : "unknown";
}
