/* A frame of Go's has the return address at sp, and the caller's frame pointer in the word below sp. */
#include "tables/derive/dynamic.h"
#include "tables/runtimes/go_function.h"

#include "core/arch/aarch64/stubs.h"

static const struct pattern saves_fp = {~0U, 0xf81f83fd}, /* stur x29, [sp, #-8] */
	sets_fp = {~0U, 0xd10023fd},			  /* sub x29, sp, #8 */
	loads_fp = {0xffc003ff, 0xf940039d},		  /* ldr x29, [x28, #n] */
	sets_sp = {0xfffffc1f, 0x9100001f},		  /* mov sp, xN */
	subtracts = {0xffc00000, 0xd1000000},		  /* sub xN, xM, #n */
	stores_depth = {~0x1fU, 0xf90007e0},		  /* str xN, [sp, #8] */
	calls_pointer = {0xfffffc1f, 0xd63f0000},	  /* blr */
	stores_pair = {0xffe07fff, 0xa9007bfd},		  /* stp x29, x30, [sp, #n] */
	stores_link = {0xffc003ff, 0xf90003fe};		  /* str x30, [sp, #n] */

static uint32_t word_at(const struct go_subject *subject, uint64_t address)
{
	uint32_t word;

	return table_entry_at(subject->code, (address - subject->function.start) / sizeof word, &word, sizeof word)
		       ? word
		       : 0;
}

/* Adds the row for one instruction of the prologue, if that comes next. */
static void take(const struct go_subject *subject, struct go_values *sizes, struct pattern pattern, struct rule rule)
{
	if (sizes->end - sizes->start < INSTRUCTION_SIZE || !matches(word_at(subject, sizes->start), pattern))
		return;
	add_derived_row(subject->writer, sizes->start, sizes->start + INSTRUCTION_SIZE, rule);
	sizes->start += INSTRUCTION_SIZE;
}

/* For the instructions after the prologue of a function that may move to another stack. */
static void add_switch(const struct go_subject *subject, struct go_values sizes, bool is_first_frame)
{
	struct rule rule = {0, (int16_t)(sizes.value - 8), RULE_SWITCH, RULE_SAVES_FP};
	const bool meets_waiting = is_first_frame && (subject->role == GO_VISITS || subject->role == GO_CALLS_C);
	int32_t lowered = 0;

	for (uint64_t at = sizes.start; sizes.end - at >= INSTRUCTION_SIZE; at += INSTRUCTION_SIZE) {
		const uint32_t word = word_at(subject, at);
		const bool calls_c = subject->role == GO_CALLS_C && sizes.value == 16 && matches(word, calls_pointer) &&
				     matches(word_at(subject, at - INSTRUCTION_SIZE), stores_depth);

		add_derived_row(subject->writer, at, at + INSTRUCTION_SIZE,
				calls_c ? (struct rule){rule.cfa_offset, 8, RULE_SWITCH_BY_DEPTH, RULE_SAVES_FP}
					: rule);
		if (matches(word, loads_fp))
			rule = (struct rule){.cfa_offset = rule.cfa_offset, .kind = RULE_SWITCH};
		if (matches(word, subtracts) && lowered < INT16_MAX)
			lowered += (int32_t)(word >> 10 & 0xfff);
		/* The waiting frame's record ends a word above its sp. */
		if (matches(word, sets_sp))
			rule.cfa_offset = meets_waiting ? lowered + 8 : 0;
	}
}

/* Assembly that C calls, such as crosscall2, makes its own frame and saves the link register where it likes. */
static bool add_own_frame(const struct go_subject *subject, struct go_values sizes)
{
	const bool has_prologue = sizes.start - subject->function.start >= INSTRUCTION_SIZE &&
				  word_at(subject, sizes.start - INSTRUCTION_SIZE) >> 24 != 0xd1; /* sub */

	for (uint64_t at = sizes.start; !has_prologue && sizes.end - at >= INSTRUCTION_SIZE; at += INSTRUCTION_SIZE) {
		const uint32_t word = word_at(subject, at);
		const int32_t slot = matches(word, stores_pair)	  ? 8 * (int32_t)(word >> 15 & 0x3f) + 8
				     : matches(word, stores_link) ? 8 * (int32_t)(word >> 10 & 0xfff)
								  : 0;

		if (!slot || slot >= sizes.value)
			continue;
		add_derived_row(subject->writer, sizes.start, at + INSTRUCTION_SIZE,
				(struct rule){sizes.value, 0, RULE_SP, RULE_RA_IN_LINK});
		if (at + INSTRUCTION_SIZE < sizes.end)
			add_derived_row(subject->writer, at + INSTRUCTION_SIZE, sizes.end,
					(struct rule){sizes.value, (int16_t)(slot - 8 - sizes.value), RULE_SP, 0});
		return true;
	}
	return false;
}

static void add_stretch(const struct go_subject *subject, struct go_values sizes, bool is_first_frame)
{
	const uint8_t kind = subject->role == GO_INJECTED ? RULE_PREEMPTED : RULE_SP;
	const bool may_switch = subject->function.flags & GO_WRITES_SP;
	struct rule rule = {0};

	if (subject->role == GO_LEAVES) {
		rule.kind = RULE_END;
	} else if (!sizes.value && !may_switch) {
		rule = (struct rule){0, 0, kind, RULE_RA_IN_LINK};
	} else if (sizes.value > 0 && sizes.value <= INT16_MAX - 7) {
		if (subject->function.flags & GO_ASSEMBLY && add_own_frame(subject, sizes))
			return;
		rule = (struct rule){sizes.value, (int16_t)(-sizes.value - 8), kind, 0};
		take(subject, &sizes, saves_fp, rule);
		rule.flags = RULE_SAVES_FP;
		if (may_switch) {
			take(subject, &sizes, sets_fp, rule);
			add_switch(subject, sizes, is_first_frame);
			return;
		}
	}
	if (sizes.start < sizes.end)
		add_derived_row(subject->writer, sizes.start, sizes.end, rule);
}

void add_go_aarch64_rows(const struct go_subject *subject)
{
	struct go_values sizes = fuw_go_values(subject->table, &subject->function, subject->function.frame_sizes);

	for (bool has_had_frame = false; fuw_go_next_value(&sizes); has_had_frame |= sizes.value > 0)
		add_stretch(subject, sizes, !has_had_frame);
}
