/* From a row to the rule that says exactly the same of the CFA, the return address and the frame pointer. */
#include "core/arch/context.h"
#include "core/cfi/expression.h"

static const struct rule ask_cfi = {.kind = RULE_CFI};

static bool fits_int16(int64_t value)
{
	return value >= INT16_MIN && value <= INT16_MAX;
}

/* Reads DW_OP_bregN OFFSET. */
static bool starts_with_register(struct cursor *code, unsigned number, int32_t *offset)
{
	if (cursor_byte(code) != OP_BREG0 + number)
		return false;

	const uint64_t value = cursor_sleb(code);

	*offset = (int32_t)value;
	return fits_int32(value);
}

static bool is_finished(const struct cursor *code)
{
	return !cursor_left(code) && !code->failed;
}

/* The column is saved at register + offset. */
static bool is_saved_from(const struct cfi *cfi, const struct cfi_row *row, unsigned column, unsigned number,
			  int32_t *offset)
{
	if (row->how[column] != CFI_AT_EXPRESSION)
		return false;

	struct cursor code = expression_at(cfi, row->operand[column]);

	return starts_with_register(&code, number, offset) && is_finished(&code);
}

/* CFA = *(register + offset) */
static bool cfa_is_loaded_from(const struct cfi *cfi, const struct cfi_row *row, unsigned number, int32_t *offset)
{
	struct cursor code = expression_at(cfi, row->cfa_expression);

	return starts_with_register(&code, number, offset) && cursor_byte(&code) == OP_DEREF && is_finished(&code);
}

static bool is_saved_at(const struct cfi_row *row, unsigned column, int32_t offset)
{
	return row->how[column] == CFI_AT_OFFSET && row->operand[column] == offset;
}

/* Every register is where the kernel's ucontext_t at sp has it. */
static bool describes_context(const struct machine *machine, const struct cfi *cfi, const struct cfi_row *row)
{
	const struct context_layout *layout = context_layout_for(machine);
	const unsigned sp = machine->sp;
	const int32_t context = 8 * layout->in_signal_frame;
	int32_t offset;

	if (!row->cfa_is_expression || !cfa_is_loaded_from(cfi, row, sp, &offset) ||
	    offset != context + 8 * layout->registers[sp])
		return false;
	for (unsigned i = 0; i < layout->register_count; i++)
		if (!(i == sp && row->how[i] == CFI_SAME) &&
		    (!is_saved_from(cfi, row, i, sp, &offset) || offset != context + 8 * layout->registers[i]))
			return false;
	return is_saved_from(cfi, row, machine->ra, sp, &offset) && offset == context + 8 * layout->pc;
}

/* A vDSO that has CFI for its trampoline describes only the frame record that the kernel puts by the signal frame. */
static bool describes_only_record(const struct machine *machine, const struct cfi_row *row)
{
	return !row->cfa_is_expression && row->cfa_register == machine->fp && !row->cfa_offset &&
	       is_saved_at(row, machine->fp, 0) && is_saved_at(row, machine->ra, 8);
}

/* CFA = sp + offset + (((pc & 15) >= threshold) << 3) */
static struct rule plt_rule(const struct machine *machine, const struct cfi *cfi, const struct cfi_row *row)
{
	struct cursor code = expression_at(cfi, row->cfa_expression);
	int32_t offset, pc_offset;

	if (row->how[machine->fp] != CFI_SAME || !starts_with_register(&code, machine->sp, &offset) ||
	    !starts_with_register(&code, machine->pc, &pc_offset) || pc_offset || offset > INT32_MAX - 8 ||
	    cursor_byte(&code) != OP_LIT0 + 15 || cursor_byte(&code) != OP_AND)
		return ask_cfi;

	const int threshold = cursor_byte(&code) - OP_LIT0;

	if (threshold < 0 || threshold > 31 || cursor_byte(&code) != OP_GE || cursor_byte(&code) != OP_LIT0 + 3 ||
	    cursor_byte(&code) != OP_SHL || cursor_byte(&code) != OP_PLUS || !is_finished(&code))
		return ask_cfi;
	return (struct rule){offset, (int16_t)threshold, RULE_PLT, 0};
}

static struct rule expression_rule(const struct machine *machine, const struct cfi *cfi, const struct cfi_row *row)
{
	const unsigned fp = machine->fp;
	int32_t offset, saved;

	if (!cfa_is_loaded_from(cfi, row, fp, &offset))
		return plt_rule(machine, cfi, row);
	if (row->how[fp] == CFI_SAME)
		return (struct rule){offset, 0, RULE_REALIGNED, 0};
	if (is_saved_from(cfi, row, fp, fp, &saved) && fits_int16(saved))
		return (struct rule){offset, (int16_t)saved, RULE_REALIGNED, RULE_SAVES_FP};
	return ask_cfi;
}

static struct rule with_link_register(const struct machine *machine, const struct cfi_row *row, struct rule rule)
{
	const int64_t record = (int64_t)row->operand[machine->ra] - 8;

	if (row->ra_is_signed)
		rule.flags |= RULE_RA_SIGNED;
	if (row->how[machine->ra] == CFI_SAME) {
		rule.flags |= RULE_RA_IN_LINK;
		return rule;
	}
	if (row->how[machine->ra] != CFI_AT_OFFSET || !fits_int16(record) ||
	    (rule.flags & RULE_SAVES_FP && rule.saved_offset != record))
		return ask_cfi;
	rule.saved_offset = (int16_t)record;
	return rule;
}

static struct rule register_rule(const struct machine *machine, const struct cfi_row *row)
{
	const unsigned base = row->cfa_register;
	struct rule rule = {.cfa_offset = (int32_t)row->cfa_offset};

	if (!fits_int32((uint64_t)row->cfa_offset) || (base >= machine->ra && base != machine->sp))
		return ask_cfi;
	rule.kind = (uint8_t)(base == machine->sp ? RULE_SP : base == machine->fp ? RULE_FP : RULE_REGISTER + base);
	if (row->how[machine->fp] == CFI_AT_OFFSET && fits_int16(row->operand[machine->fp])) {
		rule.flags = RULE_SAVES_FP;
		rule.saved_offset = (int16_t)row->operand[machine->fp];
	} else if (row->how[machine->fp] == CFI_UNDEFINED) {
		rule.flags = RULE_LOSES_FP;
	} else if (row->how[machine->fp] != CFI_SAME) {
		return ask_cfi;
	}
	return machine->has_link_register ? with_link_register(machine, row, rule) : rule;
}

static bool sp_is_cfa(const struct machine *machine, const struct cfi_row *row)
{
	const enum cfi_how how = row->how[machine->sp];

	return how == CFI_SAME || how == CFI_UNDEFINED || (how == CFI_IS_OFFSET && !row->operand[machine->sp]);
}

struct rule fuw_cfi_rule_for(const struct cfi *cfi, const struct cfi_row *row)
{
	const struct machine *machine = machine_for(cfi->elf_machine);

	if (row->how[row->return_column] == CFI_UNDEFINED)
		return (struct rule){.kind = RULE_END};
	if (!machine || row->return_column != machine->ra || row->how[CFI_VECTOR_LENGTH] != CFI_SAME)
		return ask_cfi;
	if (row->is_signal_frame) {
		const bool is_standard = machine->has_link_register ? describes_only_record(machine, row)
								    : describes_context(machine, cfi, row);

		return is_standard ? (struct rule){.kind = RULE_SIGNAL} : ask_cfi;
	}
	if (!sp_is_cfa(machine, row) || (!machine->has_link_register && !is_saved_at(row, machine->ra, -8)))
		return ask_cfi;
	if (row->cfa_is_expression)
		return machine->has_link_register ? ask_cfi : expression_rule(machine, cfi, row);
	return register_rule(machine, row);
}
