/*
 * Steps out of code that has no rules, by its frame record or by where a call leaves the return address. Stacks are
 * full of old return addresses, so in doubt this omits a caller rather than add one.
 */
#include "core/walk/step.h"

#include "core/arch/code.h"

enum {
	LARGEST_FRAME = 1 << 20,
	PROLOGUE_REACH = 2048 /* how far before the pc we look for the instruction that made a frame record */
};

static const struct code no_code;

static NEVER_INLINE bool is_in_module(struct walk *walk, uint64_t address)
{
	struct code code;

	return walk_find_code(walk, address, &code) && code.text.size;
}

static NEVER_INLINE enum transfer transfer_before(struct walk *walk, uint64_t address, uint64_t *before)
{
	struct code code;
	const bool is_known = walk_find_code(walk, address - 1, &code);

	*before = fuw_read_code(walk, &code, address - 8);
	/* Generated code can be a signal handler. */
	if (code_is_sigreturn(walk->machine, *before, fuw_read_code(walk, &code, address)))
		return TRANSFER_INDIRECT_CALL;
	return !is_known && walk_is_data(walk, address, *before) ? TRANSFER_NONE
								 : code_transfer(walk->machine, *before);
}

static bool follows_call(struct walk *walk, uint64_t address)
{
	uint64_t before;

	return transfer_is_call(transfer_before(walk, address & walk->pc_mask, &before));
}

static bool read_record(struct walk *walk, uint64_t record, struct caller *caller)
{
	*caller = (struct caller){.sp = record + 16, .has_fp = true};
	return record % 8 == 0 && record - walk_sp(walk) < LARGEST_FRAME && walk_read(walk, record, &caller->fp) &&
	       walk_read(walk, record + 8, &caller->pc) && follows_call(walk, caller->pc);
}

/* The caller of a function that has not yet touched the stack. */
static bool read_entry_state(struct walk *walk, struct caller *caller)
{
	const struct machine *const machine = walk->machine;
	const struct rule entry = machine->has_link_register ? (struct rule){0, 0, RULE_SP, RULE_RA_IN_LINK}
							     : (struct rule){8, 0, RULE_SP, 0};

	return fuw_step_by_rule(walk, entry, caller) == STEP_ON && follows_call(walk, caller->pc);
}

/* A direct call into a module came here only through a stub; more likely, it returned long ago. */
static bool may_have_called_here(struct walk *walk, uint64_t address)
{
	const uint64_t pc = walk->registers.pc;
	uint64_t before;

	/* The link register of a function that has made a call points into that function. */
	if (walk->machine->has_link_register && !is_in_module(walk, address - 1))
		return false;
	if (transfer_before(walk, address, &before) != TRANSFER_DIRECT_CALL)
		return true;

	const uint64_t target = code_call_target(walk->machine, address, before);

	return pc - target < LARGEST_FRAME && !is_in_module(walk, target);
}

static bool has_made_record(struct walk *walk)
{
	const uint64_t pc = walk->registers.pc;

	for (uint64_t distance = 4; distance <= PROLOGUE_REACH; distance += 4)
		if (code_sets_frame_pointer(walk->machine, fuw_read_code(walk, &no_code, pc - distance)))
			return true;
	return false;
}

static enum frame_phase phase_of_interrupted(struct walk *walk)
{
	uint64_t code;

	if (walk->fetch_failed || !walk->space->read_word(walk, walk->registers.pc & ~UINT64_C(7), &code, READ_CODE))
		return PHASE_NO_FRAME;
	return code_frame_phase(walk->machine, fuw_read_code(walk, &no_code, walk->registers.pc));
}

enum fuw_stop fuw_step_by_frame_record(struct walk *walk, bool is_registered)
{
	const struct machine *const machine = walk->machine;
	const bool is_interrupted = walk_is_interrupted(walk);
	const enum frame_phase phase = is_interrupted ? phase_of_interrupted(walk) : PHASE_UNKNOWN;
	const uint64_t record = phase == PHASE_PUSHED ? walk_sp(walk) : walk->registers.value[machine->fp];
	const uint8_t flags = is_registered ? 0 : FUW_FRAME_FALLBACK;
	struct caller by_entry, by_record;
	const bool has_record =
		phase != PHASE_NO_FRAME && walk_knows(walk, machine->fp) && read_record(walk, record, &by_record);

	if (is_interrupted && phase != PHASE_PUSHED && read_entry_state(walk, &by_entry) &&
	    (phase == PHASE_NO_FRAME || (may_have_called_here(walk, by_entry.pc & walk->pc_mask) &&
					 !(has_record && (is_registered || has_made_record(walk)))))) {
		walk_enter_caller(walk, &by_entry, flags);
		return STEP_ON;
	}
	if (!has_record)
		return is_registered ? FUW_STOP_BAD_STACK : FUW_STOP_UNKNOWN_CODE;
	walk_enter_caller(walk, &by_record, flags);
	walk->sp_is_too_low = machine->has_link_register;
	return STEP_ON;
}
