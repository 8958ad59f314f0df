/* Decoding one CFI instruction. Inlined into the loops of program.c, which keep the cursor in registers. */
#ifndef FUW_CORE_CFI_INSTRUCTION_H
#define FUW_CORE_CFI_INSTRUCTION_H

#include "core/cfi/entry.h"

/* DW_CFA_*. The last three hold an operand in their low six bits. */
enum cfa_opcode {
	CFA_NOP = 0x00,
	CFA_SET_LOC = 0x01,
	CFA_ADVANCE_LOC1 = 0x02,
	CFA_ADVANCE_LOC2 = 0x03,
	CFA_ADVANCE_LOC4 = 0x04,
	CFA_OFFSET_EXTENDED = 0x05,
	CFA_RESTORE_EXTENDED = 0x06,
	CFA_UNDEFINED = 0x07,
	CFA_SAME_VALUE = 0x08,
	CFA_REGISTER = 0x09,
	CFA_REMEMBER_STATE = 0x0a,
	CFA_RESTORE_STATE = 0x0b,
	CFA_DEF_CFA = 0x0c,
	CFA_DEF_CFA_REGISTER = 0x0d,
	CFA_DEF_CFA_OFFSET = 0x0e,
	CFA_DEF_CFA_EXPRESSION = 0x0f,
	CFA_EXPRESSION = 0x10,
	CFA_OFFSET_EXTENDED_SF = 0x11,
	CFA_DEF_CFA_SF = 0x12,
	CFA_DEF_CFA_OFFSET_SF = 0x13,
	CFA_VAL_OFFSET = 0x14,
	CFA_VAL_OFFSET_SF = 0x15,
	CFA_VAL_EXPRESSION = 0x16,
	CFA_SET_RA_STATE = 0x2b, /* these three exist where a machine has a sign_state */
	CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_NEGATE_RA_STATE = 0x2d,
	CFA_GNU_ARGS_SIZE = 0x2e,
	CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0
};

enum action {
	ACTION_INVALID,
	ACTION_NOTHING,
	ACTION_MOVE, /* the operand is the new location */
	ACTION_REMEMBER,
	ACTION_RECALL,
	ACTION_SET_COLUMN,
	ACTION_RESET_COLUMN,
	ACTION_SET_CFA,
	ACTION_SET_CFA_REGISTER,
	ACTION_SET_CFA_OFFSET,
	ACTION_SET_CFA_EXPRESSION,
	ACTION_FLIP_SIGNED,
	ACTION_SET_SIGNED
};

/* Operands are already multiplied by the CIE's factors. */
struct cfi_instruction {
	enum action action;
	enum cfi_how how;
	uint64_t column, operand;
};

HOT_INLINE struct cfi_instruction plain(enum action action, uint64_t column, uint64_t operand)
{
	return (struct cfi_instruction){action, CFI_SAME, column, operand};
}

HOT_INLINE struct cfi_instruction set_column(uint64_t column, enum cfi_how how, uint64_t operand)
{
	return (struct cfi_instruction){fits_int32(operand) ? ACTION_SET_COLUMN : ACTION_INVALID, how, column, operand};
}

HOT_INLINE struct cfi_instruction move(uint64_t from, uint64_t to)
{
	return plain(to >= from ? ACTION_MOVE : ACTION_INVALID, 0, to);
}

HOT_INLINE uint64_t skip_expression(const struct cfi *cfi, struct cursor *program)
{
	const uint64_t offset = (uint64_t)(program->at - cfi->frames.data);

	cursor_block(program);
	return fits_int32(offset) ? offset : cursor_fail(program);
}

/* The instructions whose first operand is a register. */
HOT_INLINE struct cfi_instruction decode_with_column(const struct cfi *cfi, const struct cie *cie,
						     struct cursor *program, uint8_t opcode)
{
	const uint64_t column = cursor_uleb(program);

	switch (opcode) {
	case CFA_OFFSET_EXTENDED:
		return set_column(column, CFI_AT_OFFSET, cursor_uleb(program) * cie->data_alignment);
	case CFA_OFFSET_EXTENDED_SF:
		return set_column(column, CFI_AT_OFFSET, cursor_sleb(program) * cie->data_alignment);
	case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		return set_column(column, CFI_AT_OFFSET, -cursor_uleb(program) * cie->data_alignment);
	case CFA_VAL_OFFSET:
		return set_column(column, CFI_IS_OFFSET, cursor_uleb(program) * cie->data_alignment);
	case CFA_VAL_OFFSET_SF:
		return set_column(column, CFI_IS_OFFSET, cursor_sleb(program) * cie->data_alignment);
	case CFA_RESTORE_EXTENDED:
		return plain(ACTION_RESET_COLUMN, column, 0);
	case CFA_UNDEFINED:
		return set_column(column, CFI_UNDEFINED, 0);
	case CFA_SAME_VALUE:
		return set_column(column, CFI_SAME, 0);
	case CFA_REGISTER:
		return set_column(column, CFI_IN_REGISTER, cursor_uleb(program));
	case CFA_EXPRESSION:
		return set_column(column, CFI_AT_EXPRESSION, skip_expression(cfi, program));
	case CFA_VAL_EXPRESSION:
		return set_column(column, CFI_IS_EXPRESSION, skip_expression(cfi, program));
	case CFA_DEF_CFA:
		return plain(ACTION_SET_CFA, column, cursor_uleb(program));
	case CFA_DEF_CFA_SF:
		return plain(ACTION_SET_CFA, column, cursor_sleb(program) * cie->data_alignment);
	case CFA_DEF_CFA_REGISTER:
		return plain(ACTION_SET_CFA_REGISTER, column, 0);
	default:
		return plain(ACTION_INVALID, 0, 0);
	}
}

HOT_INLINE struct cfi_instruction decode_set_location(const struct cfi *cfi, const struct cie *cie,
						      struct cursor *program, uint64_t location)
{
	struct cursor copy = *program; /* so that the address of the caller's cursor does not escape */
	const uint64_t to =
		fuw_cfi_read_pointer(&copy, &cfi->frames, cie->address_encoding, (struct pointer_origins){0});

	*program = copy;
	return move(location, to);
}

HOT_INLINE struct cfi_instruction decode_sign_state(const struct cfi *cfi, struct cursor *program, uint8_t opcode)
{
	const struct machine *machine = machine_for(cfi->elf_machine);

	if (!machine || !machine->sign_state)
		return plain(ACTION_INVALID, 0, 0);
	if (opcode != CFA_SET_RA_STATE)
		return plain(ACTION_FLIP_SIGNED, 0, 0);

	const uint64_t state = cursor_uleb(program);

	cursor_sleb(program); /* where it was signed, which only authentication needs */
	return plain(ACTION_SET_SIGNED, 0, state);
}

/* The result means nothing if the cursor has failed. */
HOT_INLINE struct cfi_instruction decode(const struct cfi *cfi, const struct cie *cie, struct cursor *program,
					 uint64_t location)
{
	const uint8_t opcode = cursor_byte(program), low = opcode & 0x3f;

	if (opcode - low == CFA_ADVANCE_LOC)
		return move(location, location + low * cie->code_alignment);
	if (opcode == CFA_DEF_CFA_OFFSET)
		return plain(ACTION_SET_CFA_OFFSET, 0, cursor_uleb(program));
	if (opcode - low == CFA_OFFSET)
		return set_column(low, CFI_AT_OFFSET, cursor_uleb(program) * cie->data_alignment);
	if (opcode - low == CFA_RESTORE)
		return plain(ACTION_RESET_COLUMN, low, 0);
	switch (opcode) {
	case CFA_NOP:
		return plain(ACTION_NOTHING, 0, 0);
	case CFA_GNU_ARGS_SIZE:
		return plain(ACTION_NOTHING, 0, cursor_uleb(program));
	case CFA_SET_LOC:
		return decode_set_location(cfi, cie, program, location);
	case CFA_ADVANCE_LOC1:
		return move(location, location + cursor_unsigned(program, 1) * cie->code_alignment);
	case CFA_ADVANCE_LOC2:
		return move(location, location + cursor_unsigned(program, 2) * cie->code_alignment);
	case CFA_ADVANCE_LOC4:
		return move(location, location + cursor_unsigned(program, 4) * cie->code_alignment);
	case CFA_REMEMBER_STATE:
		return plain(ACTION_REMEMBER, 0, 0);
	case CFA_RESTORE_STATE:
		return plain(ACTION_RECALL, 0, 0);
	case CFA_DEF_CFA_OFFSET_SF:
		return plain(ACTION_SET_CFA_OFFSET, 0, cursor_sleb(program) * cie->data_alignment);
	case CFA_DEF_CFA_EXPRESSION:
		return plain(ACTION_SET_CFA_EXPRESSION, 0, skip_expression(cfi, program));
	case CFA_SET_RA_STATE:
	case CFA_NEGATE_RA_STATE:
	case CFA_NEGATE_RA_STATE_WITH_PC:
		return decode_sign_state(cfi, program, opcode);
	default:
		return decode_with_column(cfi, cie, program, opcode);
	}
}

#endif
