#include "target/frame_size.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>

struct decoded {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct frame_sweep {
	bool has_frame, past_prologue;
	int64_t fixed; /* set aside by the prologue */
	int64_t extra; /* pushed as arguments since */
};

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

/* Gives false for a frame whose size is settled only at run time. */
static bool follow_growth(struct frame_sweep *sweep, const struct decoded *at)
{
	const ZydisMnemonic mnemonic = at->is.mnemonic;
	const ZydisDecodedOperand *source = &at->operands[1];
	int64_t *grown = sweep->past_prologue ? &sweep->extra : &sweep->fixed;

	if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP) {
		*grown += mnemonic == ZYDIS_MNEMONIC_PUSH ? 8 : -8;
		return true;
	}
	/* A loop that touches each page of a large frame ends by this. */
	if (mnemonic == ZYDIS_MNEMONIC_CMP)
		return !is_register(&at->operands[0], ZYDIS_REGISTER_RSP) && !is_register(source, ZYDIS_REGISTER_RSP);
	if (!at->is.operand_count_visible || !is_register(&at->operands[0], ZYDIS_REGISTER_RSP))
		return true;
	if ((mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD) &&
	    source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		*grown += mnemonic == ZYDIS_MNEMONIC_SUB ? source->imm.value.s : -source->imm.value.s;
		return true;
	}
	/* An epilogue, which a return follows. */
	return is_register(source, ZYDIS_REGISTER_RBP) ||
	       (mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.base == ZYDIS_REGISTER_RBP);
}

static bool follow(struct frame_sweep *sweep, const struct decoded *at)
{
	const ZydisInstructionCategory category = at->is.meta.category;

	if (!sweep->has_frame) {
		sweep->has_frame = at->is.mnemonic == ZYDIS_MNEMONIC_MOV &&
				   is_register(&at->operands[0], ZYDIS_REGISTER_RBP) &&
				   is_register(&at->operands[1], ZYDIS_REGISTER_RSP);
		return true;
	}
	if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_COND_BR ||
	    category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_RET)
		sweep->past_prologue = true;
	if (category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_RET)
		sweep->extra = 0;
	return follow_growth(sweep, at);
}

uint32_t measure_frame_up_to(const uint8_t *code, size_t size)
{
	struct frame_sweep sweep = {0};
	struct decoded at;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (size_t done = 0; done < size; done += at.is.length)
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code + done, size - done, &at.is, at.operands)) ||
		    !follow(&sweep, &at))
			return FRAME_SIZE_UNKNOWN;

	const int64_t total = sweep.fixed + sweep.extra;

	return sweep.has_frame && sweep.fixed >= 0 && sweep.extra >= 0 && total < FRAME_SIZE_UNKNOWN
		       ? (uint32_t)total
		       : FRAME_SIZE_UNKNOWN;
}
