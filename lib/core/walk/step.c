/* Exact steps: by a rule, by the CFI itself, and over a signal frame. */
#include "core/walk/step.h"

#include "core/arch/context.h"

static enum fuw_stop lacks_register(struct walk *walk)
{
	walk->wants_all_registers = !walk->all_registers;
	return FUW_STOP_BAD_RULE;
}

enum fuw_stop fuw_step_by_rule(struct walk *walk, struct rule rule, struct caller *caller)
{
	const struct machine *const machine = walk->machine;
	const uint64_t *const value = walk->registers.value;
	uint32_t base = machine->fp;

	if (rule.kind == RULE_SP || rule.kind == RULE_SP_SLOT)
		base = machine->sp;
	else if (rule.kind >= RULE_REGISTER)
		base = rule.kind - (uint32_t)RULE_REGISTER;
	else if (rule.kind != RULE_FP && rule.kind != RULE_REALIGNED)
		return FUW_STOP_BAD_RULE;
	if (!walk_knows(walk, base) &&
	    !(rule.flags & RULE_BASE_UNTOUCHED && base < REGISTER_COUNT && walk->left_over >> base & 1))
		return lacks_register(walk);

	caller->sp = value[base] + (uint64_t)rule.cfa_offset;
	if (UNLIKELY(rule.kind == RULE_SP_SLOT)) {
		if (!walk_read(walk, value[base] + rule_slot(rule), &caller->sp))
			return FUW_STOP_UNREADABLE;
		caller->sp += rule_addend(rule);
	}
	if (rule.kind == RULE_REALIGNED && !walk_read(walk, caller->sp, &caller->sp))
		return FUW_STOP_UNREADABLE;

	if (rule.flags & RULE_RA_IN_LINK) {
		if (!walk_knows(walk, machine->ra))
			return lacks_register(walk);
		caller->pc = value[machine->ra];
	} else if (!walk_read(walk, caller->sp + (uint64_t)rule_ra_offset(machine, rule), &caller->pc)) {
		return FUW_STOP_UNREADABLE;
	}

	caller->has_fp = !(rule.flags & RULE_LOSES_FP) && walk_knows(walk, machine->fp);
	caller->fp = caller->has_fp ? value[machine->fp] : 0;
	if (rule.flags & RULE_SAVES_FP) {
		const uint64_t origin = rule.kind == RULE_REALIGNED ? value[base] : caller->sp;

		caller->has_fp = walk_read(walk, origin + (uint64_t)rule.saved_offset, &caller->fp);
	}
	return STEP_ON;
}

/* With a link register, the handler that made up the call has first pushed that register, in 16 bytes. */
NEVER_INLINE enum fuw_stop fuw_step_to_preempted(struct walk *walk, struct rule rule)
{
	const struct machine *const machine = walk->machine;
	struct caller caller;

	rule.kind = RULE_SP;

	const enum fuw_stop stop = fuw_step_by_rule(walk, rule, &caller);

	if (stop != STEP_ON)
		return stop;
	walk_enter_caller(walk, &caller, FUW_FRAME_INTERRUPTED);
	if (!machine->has_link_register)
		return STEP_ON;
	if (!walk_read(walk, caller.sp, &walk->registers.value[machine->ra]))
		return FUW_STOP_UNREADABLE;
	walk->registers.known |= 1u << machine->ra;
	walk->registers.value[machine->sp] += 16;
	return STEP_ON;
}

static bool read_for_cfi(void *walk, uint64_t address, uint64_t *word)
{
	return walk_read(walk, address, word);
}

/* Less than a struct code, because expressions are the deepest path of a capture. */
struct found_cfi {
	struct cfi cfi;
	const _Atomic uint32_t *version;
	uint32_t seen_version;
};

static NEVER_INLINE bool find_cfi(struct walk *walk, uint64_t address, struct found_cfi *found)
{
	struct code code;
	const bool is_known = walk_find_code(walk, address, &code);

	*found = (struct found_cfi){code.cfi, code.version, code.seen_version};
	return is_known && code.cfi.frames.size;
}

NEVER_INLINE enum fuw_stop fuw_step_by_cfi(struct walk *walk)
{
	const struct memory memory = {read_for_cfi, walk};
	const uint64_t address = walk_lookup_address(walk);
	struct cfi_row row;
	struct found_cfi code;

	if (!find_cfi(walk, address, &code))
		return FUW_STOP_NO_RULE;

	enum cfi_status status = fuw_cfi_row_at(&code.cfi, address, &row);

	if (status == CFI_OK)
		status = fuw_cfi_unwind(&code.cfi, &row, &memory, &walk->registers);
	if (!version_is_current(code.version, code.seen_version))
		return FUW_STOP_UNKNOWN_CODE;
	switch (status) {
	case CFI_OK:
		walk->registers.pc &= walk->pc_mask;
		walk->frame_flags = row.is_signal_frame ? FUW_FRAME_INTERRUPTED : 0;
		walk->fetch_failed = walk->sp_is_too_low = false;
		return STEP_ON;
	case CFI_NO_FDE:
		return FUW_STOP_NO_RULE;
	case CFI_UNREADABLE:
		return FUW_STOP_UNREADABLE;
	case CFI_NEEDS_REGISTER:
		return lacks_register(walk);
	case CFI_OUTERMOST:
		return FUW_STOP_COMPLETE;
	default:
		return FUW_STOP_BAD_RULE;
	}
}

static void enter_interrupted(struct walk *walk, const struct context_layout *layout, uint64_t fault_address)
{
	walk->registers.known = UINT32_MAX >> (REGISTER_COUNT - layout->register_count);
	walk->frame_flags = FUW_FRAME_INTERRUPTED;
	walk->fetch_failed = fault_address == walk->registers.pc;
	walk->sp_is_too_low = false;
}

static bool read_own_word(void *unused, uint64_t address, uint64_t *word)
{
	(void)unused;
	*word = load_word(address);
	return true;
}

/* A handler never runs in streaming mode, so the code that it interrupted may have vectors of another length. */
static NEVER_INLINE void take_vector_length(struct walk *walk, uint64_t context,
					    bool (*read)(void *, uint64_t, uint64_t *))
{
	const struct context_layout *const layout = context_layout_for(walk->machine);
	const uint64_t records = context + 8 * (uint64_t)layout->records;
	uint64_t head, length;

	for (uint64_t at = 0; at <= CONTEXT_RECORDS_SIZE - 16 && read(walk, records + at, &head) && head >> 32 >= 16;
	     at += head >> 32) {
		if ((uint32_t)head == layout->vector_tag && read(walk, records + at + 8, &length)) {
			walk->registers.vector_granules = (uint16_t)length / 8;
			return;
		}
	}
}

void fuw_walk_load_context(struct walk *walk, uint64_t context)
{
	const struct context_layout *const layout = context_layout_for(walk->machine);

	for (uint32_t i = 0; i < layout->register_count; i++)
		walk->registers.value[i] = load_word(context + 8 * (uint64_t)layout->registers[i]);
	walk->registers.pc = load_word(context + 8 * (uint64_t)layout->pc);
	if (layout->records && walk->registers.vector_granules)
		take_vector_length(walk, context, read_own_word);
	enter_interrupted(walk, layout, load_word(context + 8 * (uint64_t)layout->fault_address));
}

enum fuw_stop fuw_step_over_signal(struct walk *walk)
{
	const struct context_layout *const layout = context_layout_for(walk->machine);
	const uint64_t context = walk_sp(walk) + 8 * (uint64_t)layout->in_signal_frame;
	uint64_t fault_address;

	if (!walk_read(walk, context + 8 * (uint64_t)layout->pc, &walk->registers.pc) ||
	    !walk_read(walk, context + 8 * (uint64_t)layout->fault_address, &fault_address))
		return FUW_STOP_UNREADABLE;
	for (uint32_t i = 0; i < layout->register_count; i++)
		if (!walk_read(walk, context + 8 * (uint64_t)layout->registers[i], &walk->registers.value[i]))
			return FUW_STOP_UNREADABLE;
	if (layout->records)
		take_vector_length(walk, context, read_for_cfi);
	enter_interrupted(walk, layout, fault_address);
	return STEP_ON;
}
