/*
 * Steps that need a proof: out of code that has no rules, and across a switch of stacks. A frame pointer can hold
 * rubbish, or name a record that is no longer in use. So the frames from such a step on count only if the walk goes on
 * from them to a first frame. The walker stores them meanwhile, and goes back to the first such step if it fails.
 */
#ifndef FUW_CORE_WALK_PROOF_H
#define FUW_CORE_WALK_PROOF_H

#include "core/walk/step.h"

enum proof_state {
	PROOF_NOT_NEEDED,
	PROOF_OPEN,
	PROOF_AHEAD, /* open, and the room is full: the walk goes on without storing */
	PROOF_HOLDS, /* these two are set when the walk has gone back */
	PROOF_FAILS
};

/* The frame that took the first doubtful step. Such a step reads no other register. */
struct proof {
	uint64_t pc, sp, fp, link, lowest_descent;
	size_t count, skip;
	struct rule rule;
	uint64_t last_descent; /* at a switch */
	uint32_t known;
	uint8_t frame_flags;
	uint8_t state;	     /* enum proof_state; the rest is unset while no proof is needed */
	bool only_generated; /* every doubtful step so far left generated code */
};

/* For RULE_NONE, RULE_UNKNOWN_CODE and switches. */
enum fuw_stop fuw_step_in_doubt(struct walk *walk, struct rule rule, struct proof *proof);

enum sequel {
	SEQUEL_NONE,	  /* the walk's result stands */
	SEQUEL_WALK_ON,	  /* from the current frame */
	SEQUEL_STEP_AGAIN /* the current frame is stored already, and proof->rule is its rule */
};

/* For a walk that has stopped while its proof is open. */
enum sequel fuw_judge_proof(struct walk *walk, struct proof *proof, enum fuw_stop stop);

static inline bool proof_is_open(const struct proof *proof)
{
	return proof->state == PROOF_OPEN || proof->state == PROOF_AHEAD;
}

/* Switches go to and fro between two stacks, and rise on each. So no cycle is followed twice. */
static inline bool proof_allows_descent(struct proof *proof, uint64_t sp)
{
	if (sp <= proof->last_descent)
		return false;
	proof->last_descent = sp;
	return true;
}

#endif
