/* Applying a row to a frame's registers. */
#include "core/cfi/expression.h"

static enum cfi_status find_cfa(const struct frame_state *frame, const struct cfi_row *row, uint64_t *cfa)
{
	if (row->cfa_is_expression)
		return fuw_cfi_evaluate(frame, row->cfa_expression, NULL, cfa);
	if (row->cfa_register == CFI_NO_REGISTER)
		return CFI_BAD;

	const enum cfi_status status = fuw_cfi_register_value(frame, row->cfa_register, cfa);

	if (status == CFI_OK)
		*cfa += (uint64_t)row->cfa_offset;
	return status;
}

static enum cfi_status recover(const struct frame_state *frame, const struct cfi_row *row, unsigned column,
			       uint64_t cfa, uint64_t *value)
{
	const enum cfi_how how = row->how[column];
	const int32_t operand = row->operand[column];
	enum cfi_status status = CFI_OK;

	switch (how) {
	case CFI_SAME:
		return fuw_cfi_register_value(frame, column, value);
	case CFI_IN_REGISTER:
		return fuw_cfi_register_value(frame, (uint32_t)operand, value);
	case CFI_AT_OFFSET:
	case CFI_IS_OFFSET:
		*value = cfa + (uint64_t)(int64_t)operand;
		break;
	case CFI_AT_EXPRESSION:
	case CFI_IS_EXPRESSION:
		status = fuw_cfi_evaluate(frame, operand, &cfa, value);
		break;
	default:
		return CFI_NEEDS_REGISTER;
	}
	if (status != CFI_OK || how == CFI_IS_OFFSET || how == CFI_IS_EXPRESSION)
		return status;
	return frame->memory->read_word(frame->memory->reader, *value, value) ? CFI_OK : CFI_UNREADABLE;
}

enum cfi_status fuw_cfi_unwind(const struct cfi *cfi, const struct cfi_row *row, const struct memory *memory,
			       struct registers *registers)
{
	const struct machine *machine = machine_for(cfi->elf_machine);
	const struct frame_state frame = {machine, cfi, memory, registers};
	const unsigned ra = row->return_column;
	uint64_t cfa, pc, granules, recovered[REGISTER_COUNT];

	if (!machine)
		return CFI_BAD;
	if (row->how[ra] == CFI_UNDEFINED)
		return CFI_OUTERMOST;
	/* That would make the frame its own caller. */
	if (!machine->has_link_register && ra == machine->ra && row->how[ra] == CFI_SAME)
		return CFI_BAD;

	enum cfi_status status = find_cfa(&frame, row, &cfa);

	if (status != CFI_OK)
		return status;

	uint64_t sp = cfa;

	status = recover(&frame, row, ra, cfa, &pc);
	if (status == CFI_OK && row->how[machine->sp] > CFI_UNDEFINED)
		status = recover(&frame, row, machine->sp, cfa, &sp);
	if (status != CFI_OK)
		return status;

	uint32_t changed = 0, lost = 0;

	for (unsigned i = 0; i < machine->integer_count; i++) {
		if (row->how[i] == CFI_SAME || i == machine->sp || i == ra)
			continue;
		if (recover(&frame, row, i, cfa, &recovered[i]) == CFI_OK)
			changed |= 1U << i;
		else
			lost |= 1U << i;
	}
	/* A function that changes the vector length, as SME's streaming mode does, saves its caller's. */
	if (row->how[CFI_VECTOR_LENGTH] != CFI_SAME)
		registers->vector_granules =
			recover(&frame, row, CFI_VECTOR_LENGTH, cfa, &granules) == CFI_OK ? (uint32_t)granules : 0;
	for (uint32_t left = changed; left; left &= left - 1)
		registers->value[__builtin_ctz(left)] = recovered[__builtin_ctz(left)];
	/* The call overwrote the caller's own return address in the link register. */
	lost |= 1U << ra | 1U << machine->ra;
	if (row->is_signal_frame)
		lost &= ~changed;
	registers->value[ra] = pc;
	registers->value[machine->sp] = sp;
	registers->known = ((registers->known | changed) & ~lost) | 1U << machine->sp;
	registers->pc = pc;
	return CFI_OK;
}
