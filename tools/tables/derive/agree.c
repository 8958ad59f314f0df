/* Makes up registers and a stack that fit the state, and lets the CFI interpreter unwind them. */
#include "tables/derive/agree.h"

/* Far enough apart that no offset leads from one to another. */
static const uint64_t cfa = UINT64_C(1) << 40, aligned_sp = UINT64_C(2) << 40, caller_fp = UINT64_C(3) << 40,
		      return_address = UINT64_C(4) << 40, junk = UINT64_C(5) << 40, other_word = UINT64_C(6) << 40;

static uint64_t number_for(struct value value)
{
	switch (value.kind) {
	case VALUE_FRAME:
		return cfa + (uint64_t)(int64_t)value.number;
	case VALUE_ALIGNED:
		return aligned_sp + (uint64_t)(int64_t)value.number;
	case VALUE_CALLER_FP:
		return caller_fp;
	default:
		return junk;
	}
}

static bool read_made_up_word(void *reader, uint64_t address, uint64_t *word)
{
	const struct state *state = reader;

	if (address == cfa - 8)
		*word = return_address;
	else if (state->fp_slot.kind && address == number_for(state->fp_slot))
		*word = caller_fp;
	else if (state->anchor_slot.kind && address == number_for(state->anchor_slot))
		*word = number_for(state->anchor_value);
	else
		*word = other_word;
	return true;
}

enum agreement row_agreement(const struct cfi *cfi, const struct cfi_row *row, uint64_t address,
			     const struct state *state)
{
	struct state stack = *state;
	const struct memory memory = {read_made_up_word, &stack};
	struct registers registers = {.pc = address, .known = (2U << GPR_COUNT) - 1};

	for (size_t i = 0; i < GPR_COUNT; i++)
		registers.value[i] = number_for(state->gpr[i]);
	registers.value[machine_x86_64.ra] = address;

	const enum cfi_status status = fuw_cfi_unwind(cfi, row, &memory, &registers);

	if (state->role == ROLE_OUTERMOST)
		return status == CFI_OUTERMOST ? AGREEMENT_FULL : AGREEMENT_NONE;
	if (status == CFI_OK && row->cfa_is_expression && registers.value[RSP] - other_word < 4096)
		return AGREEMENT_UNKNOWN;
	if (status != CFI_OK || registers.pc != return_address || registers.value[RSP] != cfa)
		return AGREEMENT_NONE;
	if (!(registers.known & 1U << RBP) || registers.value[RBP] == caller_fp)
		return AGREEMENT_FULL;
	return state->fp_slot.kind || state->gpr[RBP].kind == VALUE_CALLER_FP ? AGREEMENT_NONE : AGREEMENT_PARTIAL;
}
