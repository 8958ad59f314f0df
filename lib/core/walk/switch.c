/* Steps from a frame that has moved sp to another stack. core/table/rule.h describes the rules. */
#include "core/walk/step.h"

/* The return address is the word below the CFA, and a saved frame pointer the one below that. */
static bool read_frame(struct walk *walk, uint64_t cfa, bool saves_fp, struct caller *caller)
{
	const uint32_t fp = walk->machine->fp;

	*caller =
		(struct caller){.sp = cfa, .fp = walk->registers.value[fp], .has_fp = saves_fp || walk_knows(walk, fp)};
	return cfa % 8 == 0 && walk_read(walk, cfa - 8, &caller->pc) && caller->pc &&
	       (!saves_fp || walk_read(walk, cfa - 16, &caller->fp));
}

static bool read_old_sp(struct walk *walk, uint64_t slot, uint64_t *sp)
{
	uint64_t bounds, top;

	if (!walk_read(walk, slot, sp) ||
	    !walk_read(walk, walk->machine->has_link_register ? slot - 8 : slot + 8, &bounds))
		return false;
	if (!bounds)
		return true;
	if (!walk_read(walk, bounds + 8, &top))
		return false;
	*sp = top - *sp;
	return true;
}

enum fuw_stop fuw_step_across_switch(struct walk *walk, struct rule rule)
{
	const bool has_record = rule.flags & RULE_SAVES_FP;
	struct caller caller;
	uint64_t sp;

	if (rule.kind == RULE_SWITCH) {
		if (!walk_knows(walk, walk->machine->fp) ||
		    !read_frame(walk, walk->registers.value[walk->machine->fp] + 16, true, &caller))
			return FUW_STOP_NO_RULE;
		caller.sp += (uint64_t)rule.saved_offset;
		walk_enter_caller(walk, &caller, has_record ? 0 : FUW_FRAME_FALLBACK);
		walk->sp_is_too_low = walk->machine->has_link_register && !has_record;
		return STEP_ON;
	}
	if (!read_old_sp(walk, walk_sp(walk) + (uint64_t)rule.saved_offset, &sp) ||
	    !read_frame(walk, sp + (has_record && !walk->machine->has_link_register ? 16 : 8), has_record, &caller))
		return FUW_STOP_NO_RULE;
	caller.sp = sp + (has_record ? 16 : 8);
	walk_enter_caller(walk, &caller, 0);
	return STEP_ON;
}

/* The waiting frame's own address was overwritten by the switch's call, so this gives that frame's caller. */
enum fuw_stop fuw_step_past_switch(struct walk *walk, struct rule rule)
{
	struct caller caller;

	for (uint64_t padding = 0; rule.cfa_offset > 0 && padding <= 8; padding += 8) {
		if (read_frame(walk, walk_sp(walk) + (uint64_t)rule.cfa_offset + padding, true, &caller) &&
		    fuw_follows_call(walk, caller.pc)) {
			walk_enter_caller(walk, &caller, FUW_FRAME_FALLBACK);
			walk->sp_is_too_low = walk->machine->has_link_register;
			return STEP_ON;
		}
	}
	return FUW_STOP_NO_RULE;
}
