#include "core/walk/proof.h"

/* This many sound frames beyond the room count as a proof too, so that a short capture of a deep stack stays short. */
enum { PROOF_REACH = 1024 };

#ifdef __GLIBC__
enum { LIBC_HAS_RULES = true };
#else
enum { LIBC_HAS_RULES = false };
#endif

static void open_proof(struct walk *walk, struct rule rule, struct proof *proof)
{
	const struct machine *const machine = walk->machine;
	const struct registers *const registers = &walk->registers;
	const uint32_t link = machine->has_link_register ? 1u << machine->ra : 0;

	*proof = (struct proof){.pc = registers->pc,
				.sp = registers->value[machine->sp],
				.fp = registers->value[machine->fp],
				.link = registers->value[machine->ra],
				.lowest_descent = walk->lowest_descent,
				.count = walk->count,
				.skip = walk->skip,
				.rule = rule,
				.known = registers->known & (1u << machine->sp | 1u << machine->fp | link),
				.frame_flags = walk->frame_flags,
				.state = PROOF_OPEN,
				.only_generated = true};
}

static void go_back(struct walk *walk, struct proof *proof)
{
	const struct machine *const machine = walk->machine;
	struct registers *const registers = &walk->registers;

	registers->pc = proof->pc;
	registers->value[machine->sp] = proof->sp;
	registers->value[machine->fp] = proof->fp;
	registers->value[machine->ra] = proof->link;
	registers->known = proof->known;
	walk->lowest_descent = proof->lowest_descent;
	walk->count = proof->count;
	walk->skip = proof->skip;
	walk->frame_flags = proof->frame_flags;
	walk->fetch_failed = walk->sp_is_too_low = false;
	proof->last_descent = 0;
	proof->only_generated = proof->rule.kind == RULE_UNKNOWN_CODE;
}

/*
 * musl has no rules for its first frames, so without a table no walk there is complete. There, generated code is also
 * proven when exact rules have led from it to a call in code without rules.
 */
static bool ends_proof(const struct walk *walk, struct rule rule, const struct proof *proof)
{
	return !LIBC_HAS_RULES && rule.kind == RULE_NONE && proof->only_generated && !walk->frame_flags;
}

NEVER_INLINE enum fuw_stop fuw_step_in_doubt(struct walk *walk, struct rule rule, struct proof *proof)
{
	if (proof->state == PROOF_FAILS) {
		proof->state = PROOF_NOT_NEEDED;
		return rule_is_switch(rule) && !walk->no_fallback ? fuw_step_past_switch(walk, rule)
								  : stop_without_rule(rule);
	}
	if (walk->no_fallback && !rule_is_exact_switch(rule))
		return stop_without_rule(rule);
	if (proof->state != PROOF_NOT_NEEDED && ends_proof(walk, rule, proof)) {
		/* The frames so far were not all stored. */
		if (proof->state == PROOF_AHEAD)
			return FUW_STOP_COMPLETE;
		proof->state = PROOF_NOT_NEEDED;
	}

	const bool is_first = proof->state == PROOF_NOT_NEEDED;
	bool is_certain = false;

	if (is_first)
		open_proof(walk, rule, proof);
	proof->only_generated &= rule.kind == RULE_UNKNOWN_CODE;
	if (rule_is_switch(rule))
		return fuw_step_across_switch(walk, rule);

	const enum fuw_stop stop = fuw_step_by_frame_record(walk, rule, &is_certain);

	if (is_first && is_certain)
		proof->state = PROOF_NOT_NEEDED;
	return stop;
}

/* The walker stops at a frame, but run_ahead only leaves it in the array. */
static uint64_t last_pc(const struct walk *walk, const struct proof *proof)
{
	const bool is_stored = proof->state == PROOF_OPEN && walk->count > proof->count;

	return is_stored && walk->registers.pc ? (uintptr_t)walk->pcs[walk->count - 1] : walk->registers.pc;
}

/*
 * A fiber may end in a zero or in the address of any function, but stacks are full of both. That is too little for
 * code in a module, which often uses the frame pointer for data, and for a switch to a stack that may be gone.
 */
static bool has_reached_first_frame(struct walk *walk, const struct proof *proof)
{
	return proof->only_generated || walk_is_interrupted(walk) || !fuw_may_be_plain_data(walk, last_pc(walk, proof));
}

NEVER_INLINE enum sequel fuw_judge_proof(struct walk *walk, struct proof *proof, enum fuw_stop stop)
{
	if (stop == FUW_STOP_FULL && proof->state == PROOF_OPEN) {
		proof->state = PROOF_AHEAD;
		walk->skip = PROOF_REACH;
		return SEQUEL_WALK_ON;
	}

	/* Past a switch, it is another stack that was not copied. */
	const bool is_cut = walk->stack_is_cut && !rule_is_switch(proof->rule);
	const bool holds =
		stop == FUW_STOP_COMPLETE ? has_reached_first_frame(walk, proof) : stop == FUW_STOP_FULL || is_cut;

	/* Otherwise the walk is repeated, to leave its registers at the right frame. */
	if (holds && proof->state == PROOF_OPEN)
		return SEQUEL_NONE;
	go_back(walk, proof);
	walk->stack_is_cut = false;
	proof->state = holds ? PROOF_HOLDS : PROOF_FAILS;
	return SEQUEL_STEP_AGAIN;
}
