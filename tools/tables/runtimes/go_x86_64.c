/*
 * Go's table gives the frame's size at each address. Where rbp is saved, and where assembly moves to another stack, is
 * read from the instructions in the order of their addresses, which is how Go's assembler finds the sizes too.
 */
#include "tables/runtimes/go_function.h"

enum { NO_SLOT = -1, OFF_WAITING_FRAME = -1 };

/* What the instructions before an address have done. */
struct prologue_state {
	int32_t fp_slot; /* where the caller's rbp is saved, from the CFA, or 0 */
	bool has_lost_fp, has_record;
	bool has_switched;
	int64_t lowered;	       /* how far sp is below the frame that waits on the thread's stack */
	int64_t last_store, before_it; /* the last two slots above sp that were written */
	bool has_just_set_fp;
};

static struct rule sized_rule(const struct go_subject *subject, const struct prologue_state *progress, int32_t size)
{
	struct rule rule = {size + 8, 0, subject->role == GO_INJECTED ? RULE_PREEMPTED : RULE_SP, 0};

	if (progress->fp_slot && -progress->fp_slot <= size + 8) {
		rule.saved_offset = (int16_t)progress->fp_slot;
		rule.flags = RULE_SAVES_FP;
	} else if (progress->has_lost_fp) {
		rule.flags = RULE_LOSES_FP;
	}
	return rule;
}

static struct rule switched_rule(const struct go_subject *subject, const struct prologue_state *progress,
				 const struct instruction *next, int32_t size)
{
	const bool is_leaving = progress->has_just_set_fp && next->operation == OP_ADD && next->dest == RSP;
	struct rule rule = {.kind = RULE_SWITCH, .flags = progress->has_record ? RULE_SAVES_FP : 0};

	if (subject->role == GO_LEAVES)
		return (struct rule){.kind = RULE_END};
	if (next->flow == FLOW_RETURN || is_leaving || (progress->has_record && !size))
		return sized_rule(subject, progress, size);
	if ((subject->role == GO_VISITS || subject->role == GO_CALLS_C) && subject->waiting_frame &&
	    progress->lowered != OFF_WAITING_FRAME)
		rule.cfa_offset = subject->waiting_frame + 8 + (int32_t)progress->lowered;
	/* It stores the goroutine's address, and then its depth in the word below. */
	if (next->flow == FLOW_CALL && subject->role == GO_CALLS_C && size == (progress->has_record ? 8 : 0) &&
	    progress->last_store != NO_SLOT && progress->before_it == progress->last_store + 8) {
		rule.kind = RULE_SWITCH_BY_DEPTH;
		rule.saved_offset = (int16_t)progress->last_store;
	}
	return rule;
}

static bool is_above_sp(const struct memory_operand *memory)
{
	return memory->is_present && memory->base == RSP && memory->index == NO_GPR && memory->displacement >= 0;
}

static void follow_fp(struct prologue_state *progress, const struct instruction *instruction, int32_t size)
{
	const struct memory_operand *memory = &instruction->memory;
	const bool is_stored = instruction->operation == OP_STORE && is_above_sp(memory);
	const int64_t slot = (is_stored ? memory->displacement : -8) - size - 8;

	progress->has_just_set_fp = instruction->writes & 1U << RBP;
	if ((is_stored || instruction->operation == OP_PUSH) && instruction->source == RBP && !progress->fp_slot &&
	    !progress->has_lost_fp && !progress->has_switched && slot >= INT16_MIN && slot <= -16)
		progress->fp_slot = (int32_t)slot;
	if (!progress->has_just_set_fp)
		return;
	progress->has_lost_fp |= !progress->fp_slot;
	progress->has_record |= progress->fp_slot == -16 && !progress->has_switched &&
				((instruction->operation == OP_MOVE && instruction->source == RSP) ||
				 (instruction->operation == OP_ADDRESS && is_above_sp(memory)));
}

/* A write to sp that the table does not count is a switch. So is an alignment, after which the sizes are as wrong. */
static void follow_sp(struct prologue_state *progress, const struct instruction *instruction, bool is_counted)
{
	const bool is_lowered = instruction->operation == OP_ADD && instruction->source == NO_GPR &&
				instruction->immediate < 0 && instruction->immediate > -GO_LARGEST_FRAME / 4;

	if (instruction->store_size == 8 && is_above_sp(&instruction->memory) &&
	    instruction->memory.displacement < INT16_MAX) {
		progress->before_it = progress->last_store;
		progress->last_store = instruction->memory.displacement;
	}
	if (instruction->flow == FLOW_RETURN)
		progress->lowered = OFF_WAITING_FRAME;
	if (instruction->flow != FLOW_NEXT || !(instruction->writes & 1U << RSP) || is_counted)
		return;
	if (!progress->has_switched && (instruction->operation == OP_LOAD || instruction->operation == OP_MOVE))
		progress->lowered = 0;
	else if (is_lowered && progress->lowered != OFF_WAITING_FRAME && progress->lowered < GO_LARGEST_FRAME / 4)
		progress->lowered -= instruction->immediate;
	else if (instruction->operation != OP_MASK)
		progress->lowered = OFF_WAITING_FRAME;
	progress->has_switched = true;
}

/* The compiler saves rbp in the prologue of each function that has a frame, and never switches. */
static bool needs_decoding(const struct go_subject *subject, const struct prologue_state *progress)
{
	if (subject->function.flags & GO_WRITES_SP)
		return true;
	return !progress->fp_slot && !progress->has_lost_fp;
}

static void add_stretch(const struct go_subject *subject, struct prologue_state *progress,
			const struct go_values *sizes)
{
	const uint64_t start = subject->function.start;
	const bool may_switch = subject->function.flags & GO_WRITES_SP;
	const bool may_touch_fp = subject->function.flags & GO_ASSEMBLY || sizes->value;
	uint64_t at = sizes->start;

	while (at < sizes->end && needs_decoding(subject, progress)) {
		struct instruction instruction;

		/* Of compiled code without a frame, only the last instruction matters: it may push rbp. */
		if (!may_touch_fp && at + 1 < sizes->end) {
			add_derived_row(subject->writer, at, sizes->end - 1, sized_rule(subject, progress, 0));
			at = sizes->end - 1;
		}
		instruction_decode(&instruction, bytes_after(subject->code, at - start));

		const uint64_t next = at + instruction.length < sizes->end ? at + instruction.length : sizes->end;

		add_derived_row(subject->writer, at, next,
				progress->has_switched ? switched_rule(subject, progress, &instruction, sizes->value)
						       : sized_rule(subject, progress, sizes->value));
		if (may_touch_fp || (instruction.length == 1 && next < subject->function.end))
			follow_fp(progress, &instruction, sizes->value);
		if (may_switch)
			follow_sp(progress, &instruction, next == sizes->end);
		at = next;
	}
	if (at < sizes->end)
		add_derived_row(subject->writer, at, sizes->end, sized_rule(subject, progress, sizes->value));
}

void add_go_x86_64_rows(const struct go_subject *subject)
{
	struct prologue_state progress = {.lowered = OFF_WAITING_FRAME, .last_store = NO_SLOT, .before_it = NO_SLOT};
	struct go_values sizes = fuw_go_values(subject->table, &subject->function, subject->function.frame_sizes);

	while (fuw_go_next_value(&sizes)) {
		if (go_size_is_sound(sizes.value))
			add_stretch(subject, &progress, &sizes);
		else if (sizes.start < sizes.end)
			add_derived_row(subject->writer, sizes.start, sizes.end, (struct rule){0});
	}
}
