/* A frame of Go's has the return address at sp, and the caller's frame pointer in the word below sp. */
#include "tables/derive/dynamic.h"
#include "tables/runtimes/go_function.h"

#include "core/arch/aarch64/stubs.h"

static const struct pattern saves_fp = {~0U, 0xf81f83fd}, /* stur x29, [sp, #-8] */
	sets_fp = {~0U, 0xd10023fd};			  /* sub x29, sp, #8 */

static bool is_at(const struct go_subject *subject, uint64_t address, struct pattern pattern)
{
	uint32_t word;

	return table_entry_at(subject->code, (address - subject->function.start) / sizeof word, &word, sizeof word) &&
	       matches(word, pattern);
}

/* Adds the row for one instruction of the prologue, if that comes next. */
static void take(const struct go_subject *subject, struct go_values *sizes, struct pattern pattern, struct rule rule)
{
	if (sizes->end - sizes->start < INSTRUCTION_SIZE || !is_at(subject, sizes->start, pattern))
		return;
	add_derived_row(subject->writer, sizes->start, sizes->start + INSTRUCTION_SIZE, rule);
	sizes->start += INSTRUCTION_SIZE;
}

static void add_stretch(const struct go_subject *subject, struct go_values sizes)
{
	const uint8_t kind = subject->role == GO_INJECTED ? RULE_PREEMPTED : RULE_SP;
	/* A callback's frame is repeated on the goroutine's stack, so its size holds there too. */
	const bool may_switch = subject->function.flags & GO_WRITES_SP && subject->role != GO_CALLED_FROM_C;
	struct rule rule = {0};

	if (subject->role == GO_LEAVES) {
		rule.kind = RULE_END;
	} else if (!sizes.value && !may_switch) {
		rule = (struct rule){0, 0, kind, RULE_RA_IN_LINK};
	} else if (sizes.value > 0 && sizes.value <= INT16_MAX - 7) {
		rule = (struct rule){sizes.value, (int16_t)(-sizes.value - 8), kind, 0};
		take(subject, &sizes, saves_fp, rule);
		rule.flags = RULE_SAVES_FP;
		if (may_switch) {
			take(subject, &sizes, sets_fp, rule);
			rule = (struct rule){.kind = RULE_SWITCH, .flags = RULE_SAVES_FP};
		}
	}
	if (sizes.start < sizes.end)
		add_derived_row(subject->writer, sizes.start, sizes.end, rule);
}

void add_go_aarch64_rows(const struct go_subject *subject)
{
	struct go_values sizes = fuw_go_values(subject->table, &subject->function, subject->function.frame_sizes);

	while (fuw_go_next_value(&sizes))
		add_stretch(subject, sizes);
}
