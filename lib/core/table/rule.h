/* A rule says how to get from a frame to its caller's: the CFA (the caller's sp), return address and frame pointer. */
#ifndef FUW_CORE_TABLE_RULE_H
#define FUW_CORE_TABLE_RULE_H

#include "core/arch/machine.h"

enum rule_kind {
	RULE_NONE = 0,	      /* nothing is known of this code */
	RULE_SP = 1,	      /* CFA = sp + cfa_offset */
	RULE_FP = 2,	      /* CFA = fp + cfa_offset */
	RULE_END = 3,	      /* the outermost frame */
	RULE_SIGNAL = 4,      /* a sigreturn trampoline: the registers are in the kernel's signal frame at sp */
	RULE_CFI = 5,	      /* ask .eh_frame, with all registers */
	RULE_PLT = 6,	      /* CFA = sp + cfa_offset, plus 8 where (pc & 15) >= saved_offset */
	RULE_REALIGNED = 7,   /* CFA = *(fp + cfa_offset); a saved fp is at fp + saved_offset */
	RULE_PREEMPTED = 8,   /* as RULE_SP, but a signal handler made up the call: the caller was interrupted */
	RULE_PLANTED_END = 9, /* the outermost frame, whose address was put on the stack by no call */
	RULE_SWITCH = 10,     /* see below */
	RULE_SWITCH_BY_DEPTH = 11,
	RULE_SP_SLOT = 12, /* CFA = *(sp + rule_slot()) + rule_addend() */
	RULE_LAST_STORED = RULE_SP_SLOT,
	RULE_REGISTER = 32 /* this plus n: CFA = register n + cfa_offset, for n other than sp and fp */
};

enum rule_flag {
	RULE_SAVES_FP = 1,	 /* the caller's fp is at CFA + saved_offset; otherwise fp still holds it */
	RULE_RA_IN_LINK = 2,	 /* the link register still holds the return address */
	RULE_RA_SIGNED = 4,	 /* the return address carries a pointer authentication code */
	RULE_DERIVED = 8,	 /* from machine code, not from CFI */
	RULE_LOSES_FP = 16,	 /* the caller's fp cannot be recovered */
	RULE_BASE_UNTOUCHED = 32 /* at a call whose callees never write the register that the CFA counts from */
};

/* Fields that a kind does not use are zero, so that equal rules have equal bytes. */
struct rule {
	int32_t cfa_offset;
	int16_t saved_offset;
	uint8_t kind;  /* enum rule_kind */
	uint8_t flags; /* enum rule_flag */
};
_Static_assert(sizeof(struct rule) == 8, "a change here is a new table version");

/*
 * Where the return address is, from the CFA. A call pushes it on x86-64. With a link register it is the second word
 * of the frame record at saved_offset, whether or not the first word holds the frame pointer.
 */
static inline int64_t rule_ra_offset(const struct machine *machine, struct rule rule)
{
	return machine->has_link_register ? rule.saved_offset + 8 : -8;
}

/*
 * A switch is a frame that has moved sp to another stack, as Go's runtime does.
 *
 * RULE_SWITCH: the frame pointer names a record on the old stack. With RULE_SAVES_FP it is the frame's own; otherwise
 * it is the caller's, which is then left out. The CFA lies saved_offset above the record's end.
 *
 * RULE_SWITCH_BY_DEPTH: the old stack can move. At sp + saved_offset is how far below its top the old sp is, and next
 * to that the address of its bounds, or 0 if the depth is the old sp itself. RULE_SAVES_FP says that a record lies at
 * the old sp, and not just the return address. With a link register, the address of the bounds comes first, and the
 * record starts a word below the old sp.
 *
 * Unless cfa_offset is 0, the innermost frame that waits on the new stack has its CFA that far above sp, or 8 more.
 */
static inline bool rule_is_switch(struct rule rule)
{
	return rule.kind == RULE_SWITCH || rule.kind == RULE_SWITCH_BY_DEPTH;
}

static inline bool rule_is_exact_switch(struct rule rule)
{
	return rule.kind == RULE_SWITCH_BY_DEPTH || (rule.kind == RULE_SWITCH && rule.flags & RULE_SAVES_FP);
}

/* A RULE_SP_SLOT keeps two numbers in cfa_offset: the slot above the low byte, and the addend in it. */
enum { RULE_ADDEND_LIMIT = 256, RULE_SLOT_LIMIT = 1 << 23 };

static inline uint32_t rule_slot(struct rule rule)
{
	return (uint32_t)rule.cfa_offset / RULE_ADDEND_LIMIT;
}

static inline uint32_t rule_addend(struct rule rule)
{
	return (uint32_t)rule.cfa_offset % RULE_ADDEND_LIMIT;
}

/* The rule for one address: never a RULE_PLT. */
static inline struct rule rule_at(struct rule rule, uint64_t address)
{
	if (rule.kind != RULE_PLT)
		return rule;

	const uint32_t pushed = (int64_t)(address & 15) >= rule.saved_offset ? 8 : 0;

	return (struct rule){(int32_t)((uint32_t)rule.cfa_offset + pushed), 0, RULE_SP, rule.flags & RULE_DERIVED};
}

#endif
