/*
 * Steps out of code that has no rules, by its frame record or by where a call leaves the return address. Stacks are
 * full of old return addresses, so in doubt this omits a caller rather than add one. proof.c judges the result.
 */
#include "core/walk/step.h"

enum {
	LARGEST_FRAME = 1 << 20,
	PROLOGUE_REACH = 2048,	   /* how far before the pc we look for the instruction that made a frame record */
	NEIGHBOUR_REACH = 1 << 15, /* and for any such instruction, as a sign that the code around keeps them */
	SEARCHED_WORDS = 32,
	NEAR_CALLER = 1 << 24
};

static NEVER_INLINE bool is_in_module(struct walk *walk, uint64_t address)
{
	struct code code;

	return walk_find_code(walk, address, &code) && code.text.size;
}

/* How control came from a return address. Sets *target for a direct call. */
static NEVER_INLINE enum transfer transfer_before(struct walk *walk, uint64_t address, uint64_t *target)
{
	const struct machine *const machine = walk->machine;
	struct code code;
	const bool is_known = walk_find_code(walk, address - 1, &code) && !code.is_generated;
	const uint64_t before = fuw_read_code(walk, &code, address - 8), after = fuw_read_code(walk, &code, address);
	const enum transfer transfer = code_transfer(machine, before);

	*target = code_call_target(machine, address, before);
	/* Generated code can be a signal handler. */
	if (code_is_sigreturn(machine, before, after) || (code.text.size && code_is_hidden(&code, before)))
		return TRANSFER_INDIRECT_CALL;
	if (is_known && (code.text.size || transfer_is_call(transfer)))
		return transfer;
	if (!walk_returns_to_generated(walk, &code, address, before, after))
		return TRANSFER_NONE;
	return transfer_is_call(transfer) ? transfer : TRANSFER_INDIRECT_CALL;
}

bool fuw_follows_call(struct walk *walk, uint64_t address)
{
	uint64_t target;

	return transfer_is_call(transfer_before(walk, address & walk->pc_mask, &target));
}

/* Derived rules do not count: they also cover the first instructions of code that has no CFI. */
static NEVER_INLINE bool starts_described_function(struct walk *walk, uint64_t address)
{
	struct code code;

	if (!walk_find_code(walk, address, &code) || !code.text.size)
		return false;

	const struct rule rule = fuw_rule_in(&code, address);

	return rule.kind == RULE_SP && !(rule.flags & RULE_DERIVED) &&
	       !code_is_plt_entry(walk->machine, fuw_read_code(walk, &code, address));
}

/*
 * Most code in a module that has no rules is assembly, which leaves the frame pointer alone. So a record whose call
 * went to a function that has rules is that function's, or a stale one, and not this frame's.
 */
static bool read_record(struct walk *walk, struct rule rule, uint64_t record, struct caller *caller)
{
	uint64_t target;

	*caller = (struct caller){.sp = record + 16, .has_fp = true};
	if (record % 8 || record - walk_sp(walk) >= LARGEST_FRAME || !walk_read(walk, record, &caller->fp) ||
	    !walk_read(walk, record + 8, &caller->pc))
		return false;

	const enum transfer transfer = transfer_before(walk, caller->pc & walk->pc_mask, &target);

	return transfer_is_call(transfer) &&
	       !(rule.kind == RULE_NONE && transfer == TRANSFER_DIRECT_CALL && starts_described_function(walk, target));
}

/* The caller of a function that has not yet touched the stack. */
static bool read_entry_state(struct walk *walk, struct caller *caller)
{
	const struct machine *const machine = walk->machine;
	const struct rule entry = machine->has_link_register ? (struct rule){0, 0, RULE_SP, RULE_RA_IN_LINK}
							     : (struct rule){8, 0, RULE_SP, 0};

	return fuw_step_by_rule(walk, entry, caller) == STEP_ON && fuw_follows_call(walk, caller->pc);
}

/* Looks at this many bytes before the pc. Code that cannot be read may have made one. */
static NEVER_INLINE bool has_made_record(struct walk *walk, uint64_t reach)
{
	const uint64_t pc = walk->registers.pc;
	struct code code;

	if (walk_find_code(walk, pc, &code) && code_is_hidden(&code, fuw_read_code(walk, &code, pc)))
		return true;
	if (code.text.size && pc - code.text.address < reach)
		reach = pc - code.text.address;
	for (uint64_t distance = 4; distance < reach + 4; distance += 4)
		if (code_sets_frame_pointer(walk->machine, fuw_read_code(walk, &code, pc - distance)))
			return true;
	return false;
}

/* Whether the address follows a call of the current code, which has made no record since. */
ALWAYS_INLINE bool called_frameless_code(struct walk *walk, uint64_t address)
{
	const uint64_t pc = walk->registers.pc;
	uint64_t target;

	return transfer_before(walk, address, &target) == TRANSFER_DIRECT_CALL && pc - target < PROLOGUE_REACH &&
	       !has_made_record(walk, pc - target) && !starts_described_function(walk, target);
}

/*
 * Code that leaves the frame pointer alone has its caller's record, and a step by that would omit the caller. In a
 * module that is not accepted where the code or the stack shows it.
 */
static NEVER_INLINE bool may_own_record(struct walk *walk, uint64_t record)
{
	const uint64_t pc = walk->registers.pc, sp = walk_sp(walk);
	uint64_t word;

	for (uint64_t slot = sp; slot < record && slot - sp < SEARCHED_WORDS * sizeof word; slot += sizeof word)
		if (walk_read(walk, slot, &word) && word - pc + NEAR_CALLER < 2 * NEAR_CALLER &&
		    called_frameless_code(walk, word))
			return false;
	return has_made_record(walk, NEIGHBOUR_REACH);
}

/* Whether the interrupted code has no frame of its own, if its caller returns to that address. */
static bool is_leaf(struct walk *walk, struct rule rule, uint64_t address, bool has_record)
{
	uint64_t target;

	/* Assembly may have made room on the stack, over an old return address. So the call must lead here. */
	if (rule.kind == RULE_NONE)
		return called_frameless_code(walk, address);
	/* The link register of a function that has made a call points into that function. */
	if (walk->machine->has_link_register && !is_in_module(walk, address - 1))
		return false;
	/* A direct call into a module came here only through a stub; more likely, it returned long ago. */
	if (transfer_before(walk, address, &target) == TRANSFER_DIRECT_CALL &&
	    (walk->registers.pc - target >= LARGEST_FRAME || is_in_module(walk, target)))
		return false;
	return !has_record || (rule.kind != RULE_KEEPS_FP && !has_made_record(walk, PROLOGUE_REACH));
}

static NEVER_INLINE enum frame_phase phase_of_interrupted(struct walk *walk, bool *is_no_code)
{
	const struct machine *const machine = walk->machine;
	const uint64_t pc = walk->registers.pc;
	struct code code;
	uint64_t word;

	*is_no_code = walk->fetch_failed || (!walk_find_code(walk, pc, &code) &&
					     !walk->space->read_word(walk, pc & ~UINT64_C(7), &word, READ_CODE));
	if (*is_no_code)
		return PHASE_NO_FRAME;
	/* A sample of the kernel's work for a new thread has this address, in the parent and in the child. */
	if (code_follows_clone(machine, fuw_read_code(walk, &code, pc - 8)))
		return walk_knows(walk, machine->result) && !walk->registers.value[machine->result] ? PHASE_NEW_THREAD
												    : PHASE_NO_FRAME;
	return code_frame_phase(machine, fuw_read_code(walk, &code, pc));
}

enum fuw_stop fuw_step_by_frame_record(struct walk *walk, struct rule rule, bool *is_certain)
{
	const struct machine *const machine = walk->machine;
	const bool is_interrupted = walk_is_interrupted(walk), is_registered = rule.kind == RULE_KEEPS_FP;
	const enum frame_phase phase = is_interrupted ? phase_of_interrupted(walk, is_certain) : PHASE_UNKNOWN;

	if (phase == PHASE_NEW_THREAD)
		return FUW_STOP_COMPLETE;

	const uint64_t record = phase == PHASE_PUSHED ? walk_sp(walk) : walk->registers.value[machine->fp];
	const uint8_t flags = is_registered ? 0 : FUW_FRAME_FALLBACK;
	struct caller by_entry, by_record;
	const bool has_record =
		phase != PHASE_NO_FRAME && walk_knows(walk, machine->fp) && read_record(walk, rule, record, &by_record);

	if (is_interrupted && phase != PHASE_PUSHED && read_entry_state(walk, &by_entry) &&
	    (phase == PHASE_NO_FRAME || is_leaf(walk, rule, by_entry.pc & walk->pc_mask, has_record))) {
		walk_enter_caller(walk, &by_entry, flags);
		return STEP_ON;
	}
	if (!has_record || (rule.kind == RULE_NONE && phase != PHASE_PUSHED && !may_own_record(walk, record)))
		return is_registered ? FUW_STOP_BAD_STACK : stop_without_rule(rule);
	walk_enter_caller(walk, &by_record, flags);
	walk->sp_is_too_low = machine->has_link_register;
	return STEP_ON;
}
