#include "tables/compile/reference.h"

#include "core/cfi/expression.h"
#include "tables/rows/rule_text.h"

#include <inttypes.h>
#include <string.h>

/* Where x86-64's ucontext_t has them. */
enum { CONTEXT_RBP = 120, CONTEXT_RSP = 160, CONTEXT_RIP = 168 };

bool reference_read(struct reference_row *row, Dwarf_Fde fde, uint64_t pc)
{
	return fuw_dwarf_cfa_rule(fde, pc, &row->cfa) &&
	       fuw_dwarf_register_rule(fde, pc, row->return_column, &row->ra) &&
	       fuw_dwarf_register_rule(fde, pc, row->machine->fp, &row->fp) &&
	       fuw_dwarf_register_rule(fde, pc, row->machine->sp, &row->sp);
}

static bool is_at(const struct dwarf_rule *rule, int64_t offset)
{
	return rule->kind == DWARF_RULE_AT_CFA && rule->offset == offset;
}

static bool is_sum(const struct dwarf_rule *rule, uint32_t number, int64_t offset)
{
	return rule->kind == DWARF_RULE_REGISTER && rule->reg == number && rule->offset == offset;
}

static bool has_bytes(struct cursor code, const uint8_t *bytes, size_t size)
{
	return !code.failed && cursor_left(&code) == size && (!size || memcmp(code.at, bytes, size) == 0);
}

/* The expression is DW_OP_bregN OFFSET, and then these bytes. */
static bool is_expression(const struct dwarf_rule *rule, enum dwarf_rule_kind kind, unsigned number, int64_t offset,
			  const uint8_t *rest, size_t rest_size)
{
	if (rule->kind != kind || !rule->expression.size)
		return false;

	struct cursor code = {rule->expression.data, rule->expression.data + rule->expression.size, false};

	return cursor_byte(&code) == DW_OP_breg0 + number && cursor_sleb(&code) == (uint64_t)offset &&
	       has_bytes(code, rest, rest_size);
}

static bool is_loaded_from(const struct dwarf_rule *cfa, unsigned number, int64_t offset)
{
	static const uint8_t load[] = {DW_OP_deref};

	return is_expression(cfa, DWARF_RULE_IS_EXPRESSION, number, offset, load, sizeof load);
}

static bool is_saved_from(const struct dwarf_rule *rule, unsigned number, int64_t offset)
{
	return is_expression(rule, DWARF_RULE_AT_EXPRESSION, number, offset, NULL, 0);
}

static bool is_plt(const struct reference_row *row, struct rule rule)
{
	const uint8_t rest[] = {
		DW_OP_breg16, 0,	  DW_OP_lit15, DW_OP_and, (uint8_t)(DW_OP_lit0 + rule.saved_offset),
		DW_OP_ge,     DW_OP_lit3, DW_OP_shl,   DW_OP_plus};

	return rule.saved_offset >= 0 && rule.saved_offset < 32 &&
	       is_expression(&row->cfa, DWARF_RULE_IS_EXPRESSION, row->machine->sp, rule.cfa_offset, rest, sizeof rest);
}

static bool is_kernel_frame(const struct reference_row *row)
{
	const struct machine *machine = row->machine;

	if (machine->has_link_register)
		return is_sum(&row->cfa, machine->fp, 0) && is_at(&row->fp, 0) && is_at(&row->ra, 8);
	return is_loaded_from(&row->cfa, machine->sp, CONTEXT_RSP) &&
	       is_saved_from(&row->fp, machine->sp, CONTEXT_RBP) && is_saved_from(&row->ra, machine->sp, CONTEXT_RIP);
}

static bool cfa_matches(const struct reference_row *row, struct rule rule)
{
	switch (rule.kind) {
	case RULE_SP:
		return is_sum(&row->cfa, row->machine->sp, rule.cfa_offset);
	case RULE_FP:
		return is_sum(&row->cfa, row->machine->fp, rule.cfa_offset);
	case RULE_PLT:
		return is_plt(row, rule);
	case RULE_REALIGNED:
		return is_loaded_from(&row->cfa, row->machine->fp, rule.cfa_offset);
	default:
		return rule.kind >= RULE_REGISTER &&
		       is_sum(&row->cfa, (uint32_t)rule.kind - RULE_REGISTER, rule.cfa_offset);
	}
}

static bool fp_matches(const struct reference_row *row, struct rule rule)
{
	switch (rule.flags & ~(RULE_RA_IN_LINK | RULE_RA_SIGNED)) {
	case 0:
		return row->fp.kind == DWARF_RULE_SAME;
	case RULE_LOSES_FP:
		return row->fp.kind == DWARF_RULE_UNDEFINED;
	case RULE_SAVES_FP:
		return rule.kind == RULE_REALIGNED ? is_saved_from(&row->fp, row->machine->fp, rule.saved_offset)
						   : is_at(&row->fp, rule.saved_offset);
	default:
		return false;
	}
}

static bool ra_matches(const struct reference_row *row, struct rule rule)
{
	if (rule.flags & RULE_RA_IN_LINK)
		return row->machine->has_link_register && row->ra.kind == DWARF_RULE_SAME;
	return is_at(&row->ra, rule_ra_offset(row->machine, rule));
}

static bool sp_is_cfa(const struct dwarf_rule *sp)
{
	return sp->kind == DWARF_RULE_SAME || sp->kind == DWARF_RULE_UNDEFINED ||
	       (sp->kind == DWARF_RULE_CFA_PLUS && !sp->offset);
}

bool reference_matches_rule(const struct reference_row *row, struct rule rule)
{
	if (rule.kind == RULE_END)
		return !rule.flags && row->ra.kind == DWARF_RULE_UNDEFINED;
	if (row->return_column != row->machine->ra || row->is_signal_frame != (rule.kind == RULE_SIGNAL))
		return false;
	if (rule.kind == RULE_SIGNAL)
		return !rule.flags && is_kernel_frame(row);
	return sp_is_cfa(&row->sp) && cfa_matches(row, rule) && fp_matches(row, rule) && ra_matches(row, rule);
}

static bool is_same_expression(const struct dwarf_rule *rule, enum dwarf_rule_kind kind, const struct cfi *cfi,
			       int32_t expression)
{
	return rule->kind == kind &&
	       has_bytes(expression_at(cfi, expression), rule->expression.data, rule->expression.size);
}

static bool column_matches(const struct dwarf_rule *rule, const struct cfi *cfi, const struct cfi_row *own,
			   unsigned column)
{
	const int32_t operand = own->operand[column];

	switch (own->how[column]) {
	case CFI_SAME:
		return rule->kind == DWARF_RULE_SAME;
	case CFI_UNDEFINED:
		return rule->kind == DWARF_RULE_UNDEFINED;
	case CFI_AT_OFFSET:
		return is_at(rule, operand);
	case CFI_IS_OFFSET:
		return rule->kind == DWARF_RULE_CFA_PLUS && rule->offset == operand;
	case CFI_IN_REGISTER:
		return is_sum(rule, (uint32_t)operand, 0);
	case CFI_AT_EXPRESSION:
		return is_same_expression(rule, DWARF_RULE_AT_EXPRESSION, cfi, operand);
	default:
		return is_same_expression(rule, DWARF_RULE_IS_EXPRESSION, cfi, operand);
	}
}

static bool own_cfa_matches(const struct dwarf_rule *cfa, const struct cfi *cfi, const struct cfi_row *own)
{
	if (own->cfa_is_expression)
		return is_same_expression(cfa, DWARF_RULE_IS_EXPRESSION, cfi, own->cfa_expression);
	if (own->cfa_register == CFI_NO_REGISTER)
		return cfa->kind != DWARF_RULE_IS_EXPRESSION &&
		       (cfa->kind != DWARF_RULE_REGISTER || cfa->reg >= REGISTER_COUNT);
	return is_sum(cfa, own->cfa_register, own->cfa_offset);
}

bool reference_matches_row(const struct reference_row *row, const struct cfi *cfi, const struct cfi_row *own)
{
	return own->return_column == row->return_column && own->is_signal_frame == row->is_signal_frame &&
	       own_cfa_matches(&row->cfa, cfi, own) && column_matches(&row->ra, cfi, own, own->return_column) &&
	       column_matches(&row->fp, cfi, own, row->machine->fp) &&
	       column_matches(&row->sp, cfi, own, row->machine->sp);
}

static void print_value(FILE *stream, const struct machine *machine, const struct dwarf_rule *rule)
{
	switch (rule->kind) {
	case DWARF_RULE_UNDEFINED:
		fputs("undefined", stream);
		break;
	case DWARF_RULE_SAME:
		fputs("unchanged", stream);
		break;
	case DWARF_RULE_AT_CFA:
		fprintf(stream, "[cfa%+" PRId64 "]", rule->offset);
		break;
	case DWARF_RULE_CFA_PLUS:
		fprintf(stream, "cfa%+" PRId64, rule->offset);
		break;
	case DWARF_RULE_REGISTER:
		print_register(stream, machine, rule->reg);
		fprintf(stream, "%+" PRId64, rule->offset);
		break;
	default:
		fputs(rule->kind == DWARF_RULE_AT_EXPRESSION ? "[expression]" : "expression", stream);
	}
}

void reference_print(FILE *stream, const struct reference_row *row)
{
	fputs("cfa=", stream);
	print_value(stream, row->machine, &row->cfa);
	fputs(" ra=", stream);
	print_value(stream, row->machine, &row->ra);
	fputc(' ', stream);
	print_register(stream, row->machine, row->machine->fp);
	fputc('=', stream);
	print_value(stream, row->machine, &row->fp);
	if (row->is_signal_frame)
		fputs(" in a signal frame", stream);
}
