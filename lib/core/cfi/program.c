/* Running an FDE's program: up to one address for a capture, or through all of its rows for the table compiler. */
#include "core/cfi/expression.h"
#include "core/cfi/instruction.h"

struct cfi_interpreter {
	const struct cfi *cfi;
	struct fde fde;
	struct cfi_row initial;		   /* as the CIE left it */
	const struct cfi_visitor *visitor; /* NULL when only the last row is wanted */
};

/* For the columns above the integer registers, so a machine's 0 for "none" matches nothing. */
static bool is_sign_state(const struct cfi *cfi, uint64_t column)
{
	const struct machine *machine = machine_for(cfi->elf_machine);

	return machine && column == machine->sign_state;
}

/* Where a row keeps a register, or CFI_COLUMN_COUNT. Vector and floating-point registers are dropped. */
HOT_INLINE uint64_t place_in_row(const struct cfi *cfi, uint64_t column)
{
	if (column < REGISTER_COUNT)
		return column;

	const struct machine *machine = machine_for(cfi->elf_machine);

	return machine && column == machine->vector_length ? CFI_VECTOR_LENGTH : CFI_COLUMN_COUNT;
}

static bool offset_ends_expression(const struct cfi *cfi)
{
	const struct machine *machine = machine_for(cfi->elf_machine);

	return machine && machine->offset_ends_expression;
}

/* Hand-written code may state that register as a constant. Stripping an unsigned address does no harm. */
static bool states_signed(const struct cfi *cfi, enum cfi_how how, uint64_t operand)
{
	if (how != CFI_IS_EXPRESSION)
		return how != CFI_SAME && how != CFI_UNDEFINED;

	struct cursor expression = expression_at(cfi, (int32_t)operand);

	return cursor_byte(&expression) != OP_LIT0 || cursor_left(&expression);
}

static uint8_t cfa_register_for(uint64_t column)
{
	return column < REGISTER_COUNT ? (uint8_t)column : CFI_NO_REGISTER;
}

HOT_INLINE void apply(const struct cfi_interpreter *interpreter, struct cfi_instruction instruction,
		      struct cfi_row *row)
{
	const uint64_t column = instruction.column, place = place_in_row(interpreter->cfi, column);

	switch (instruction.action) {
	case ACTION_SET_COLUMN:
		if (place < CFI_COLUMN_COUNT) {
			row->how[place] = (uint8_t)instruction.how;
			row->operand[place] = (int32_t)instruction.operand;
		} else if (is_sign_state(interpreter->cfi, column)) {
			row->ra_is_signed = states_signed(interpreter->cfi, instruction.how, instruction.operand);
		}
		break;
	case ACTION_RESET_COLUMN:
		if (place < CFI_COLUMN_COUNT) {
			row->how[place] = interpreter->initial.how[place];
			row->operand[place] = interpreter->initial.operand[place];
		} else if (is_sign_state(interpreter->cfi, column)) {
			row->ra_is_signed = interpreter->initial.ra_is_signed;
		}
		break;
	case ACTION_SET_CFA:
		row->cfa_offset = (int64_t)instruction.operand;
		__attribute__((fallthrough));
	case ACTION_SET_CFA_REGISTER:
		row->cfa_register = cfa_register_for(column);
		row->cfa_is_expression = false;
		break;
	case ACTION_SET_CFA_OFFSET:
		row->cfa_offset = (int64_t)instruction.operand;
		if (row->cfa_is_expression && offset_ends_expression(interpreter->cfi))
			row->cfa_is_expression = false;
		break;
	case ACTION_SET_CFA_EXPRESSION:
		row->cfa_expression = (int32_t)instruction.operand;
		row->cfa_is_expression = true;
		break;
	case ACTION_FLIP_SIGNED:
		row->ra_is_signed = !row->ra_is_signed;
		break;
	case ACTION_SET_SIGNED:
		row->ra_is_signed = instruction.operand != 0;
		break;
	default:
		break;
	}
}

/*
 * Runs a program until it moves past the address `last`.
 *
 * A capture has no room for a stack of remembered rows. But what lies between remember_state and its restore_state
 * has no effect once both are passed, so it reads ahead without applying anything. Only if `last` comes first does
 * it go back and apply that part, whose remembered row is then never needed.
 */
static enum cfi_status run(const struct cfi_interpreter *interpreter, struct cursor program, uint64_t last,
			   struct cfi_row *row)
{
	const struct cfi_visitor *visitor = interpreter->visitor;
	uint64_t location = interpreter->fde.start, resume_location = 0;
	const uint8_t *resume = NULL; /* set while reading ahead */
	unsigned depth = 0, resume_depth = 0;

	for (;;) {
		const struct cfi_instruction instruction =
			cursor_left(&program) ? decode(interpreter->cfi, &interpreter->fde.cie, &program, location)
					      : plain(ACTION_MOVE, 0, UINT64_MAX);

		if (program.failed)
			return CFI_BAD;
		switch (instruction.action) {
		case ACTION_INVALID:
			return CFI_BAD;
		case ACTION_MOVE:
			if (visitor && instruction.operand > location)
				visitor->visit(visitor->context, location,
					       instruction.operand > last ? last + 1 : instruction.operand, row);
			location = instruction.operand;
			if (location <= last)
				break;
			if (!resume)
				return CFI_OK;
			program.at = resume;
			location = resume_location;
			depth = resume_depth;
			resume = NULL;
			break;
		case ACTION_REMEMBER:
			if (depth++ == CFI_REMEMBERED_MAX)
				return CFI_BAD;
			if (visitor) {
				visitor->remembered[depth - 1] = *row;
			} else if (!resume) {
				resume = program.at;
				resume_location = location;
				resume_depth = depth;
			}
			break;
		case ACTION_RECALL:
			if (!depth || (!visitor && !resume))
				return CFI_BAD;
			if (visitor)
				*row = visitor->remembered[depth - 1];
			else if (depth == resume_depth)
				resume = NULL;
			depth--;
			break;
		default:
			if (!resume)
				apply(interpreter, instruction, row);
		}
	}
}

/* last is inside the FDE, and so below UINT64_MAX. */
static enum cfi_status run_fde(struct cfi_interpreter *interpreter, const struct cfi_visitor *visitor, uint64_t last,
			       struct cfi_row *row)
{
	const struct cie *cie = &interpreter->fde.cie;

	interpreter->visitor = NULL;
	interpreter->initial = (struct cfi_row){.cfa_register = CFI_NO_REGISTER,
						.return_column = cie->return_column,
						.is_signal_frame = cie->is_signal_frame};
	*row = interpreter->initial;
	/* Not in place: gas can put DW_CFA_restore into a CIE, where it means "unchanged". */
	if (run(interpreter, cie->program, UINT64_MAX - 1, row) != CFI_OK)
		return CFI_BAD;
	interpreter->initial = *row;
	interpreter->visitor = visitor;
	return run(interpreter, interpreter->fde.program, last, row);
}

enum cfi_status fuw_cfi_row_at(const struct cfi *cfi, uint64_t address, struct cfi_row *row)
{
	struct cfi_interpreter interpreter;
	const enum cfi_status status = fuw_cfi_find_fde(cfi, address, &interpreter.fde);

	interpreter.cfi = cfi;
	return status == CFI_OK ? run_fde(&interpreter, NULL, address, row) : status;
}

enum cfi_status fuw_cfi_visit_rows(const struct cfi *cfi, const struct cfi_function *function,
				   const struct cfi_visitor *visitor)
{
	struct cfi_interpreter interpreter = {.cfi = cfi};
	struct cfi_row row;

	if (fuw_cfi_read_fde(cfi, function->fde_address - cfi->frames.address, &interpreter.fde) != CFI_OK)
		return CFI_BAD;
	if (interpreter.fde.start == interpreter.fde.end)
		return CFI_OK;
	return run_fde(&interpreter, visitor, interpreter.fde.end - 1, &row);
}
