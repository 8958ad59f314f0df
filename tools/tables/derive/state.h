/* What is known of the registers and the stack before an instruction runs, and how instructions change that. */
#ifndef FUW_TABLES_DERIVE_STATE_H
#define FUW_TABLES_DERIVE_STATE_H

#include "tables/derive/instruction.h"

enum value_kind {
	VALUE_UNKNOWN,
	VALUE_FRAME,	 /* CFA + number */
	VALUE_ALIGNED,	 /* number + where a realignment left the stack pointer */
	VALUE_CALLER_FP, /* what rbp held on entry */
	VALUE_CONSTANT,
	VALUE_INDEX,	     /* below count */
	VALUE_CASE_OFFSET,   /* one of the count 32-bit entries of the table at number */
	VALUE_RELATIVE_CASE, /* such an entry plus number */
	VALUE_ABSOLUTE_CASE  /* one of the count 64-bit entries of the table at number */
};

struct value {
	int32_t number;
	uint16_t count;
	uint16_t kind; /* enum value_kind */
};

enum { SYSCALL_CLONE = 56, SYSCALL_CLONE3 = 435 };

enum role {
	ROLE_CALLED,
	ROLE_OUTERMOST,
	ROLE_CLONED /* after clone, until a branch tells the parent from the child, which has another stack */
};

/* All zero when nothing is known. It has no padding, so that states can be compared as bytes. */
struct state {
	struct value gpr[GPR_COUNT];
	struct value fp_slot;			/* where the caller's rbp is saved */
	struct value anchor_slot, anchor_value; /* a realigned frame's saved way back */
	uint32_t role;				/* enum role */
};

struct state state_on_entry(void);

/* CFA - rsp, or 0 when unknown. It is 8 on entry. */
int64_t state_height(const struct state *state);

/* Whether a return or a tail call could happen now. */
bool state_is_unwound(const struct state *state);

/* The address that the operand names, and the word there. */
struct value state_address(const struct state *state, const struct memory_operand *memory);
struct value state_load(const struct state *state, const struct memory_operand *memory);

/* A call is taken to have returned. */
void state_step(struct state *state, const struct instruction *instruction);

/* After a call: takes back, from the state before it, the registers that have a bit in the mask. */
void state_keep(struct state *state, const struct state *before, uint32_t mask);

/* Adds what one way out of a branch shows. comparison is the instruction before the branch. */
void state_branch(struct state *state, const struct instruction *comparison, enum condition condition, bool is_taken);

/* Keeps what both agree on, and tells whether that changed the state. */
bool state_merge(struct state *state, const struct state *other);

/* Has RULE_DERIVED, or is all zero. */
struct rule state_rule(const struct state *state);

/* Adds what a rule on a slot or on another register says of a state whose sp is set. */
void state_assume(struct state *state, struct rule rule);

/* Whether the rule gives the right caller in this state. */
bool state_obeys(const struct state *state, struct rule rule);

static inline struct value frame_value(int32_t offset)
{
	return (struct value){offset, 0, VALUE_FRAME};
}

static inline bool values_equal(struct value a, struct value b)
{
	return a.kind == b.kind && a.number == b.number && a.count == b.count;
}

#endif
