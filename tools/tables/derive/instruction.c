#include "tables/derive/instruction.h"

#include <Zydis/Zydis.h>

/* The register that this one is part of. */
static uint8_t gpr_of(ZydisRegister name)
{
	static const uint8_t dwarf_number[GPR_COUNT] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
	const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NO_GPR;
	return dwarf_number[whole - ZYDIS_REGISTER_RAX];
}

static uint8_t gpr_operand(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    (operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH))
		return NO_GPR;
	return gpr_of(operand->reg.value);
}

static uint8_t address_gpr(ZydisRegister name)
{
	if (name == ZYDIS_REGISTER_NONE || name == ZYDIS_REGISTER_RIP)
		return NO_GPR;
	return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15 ? gpr_of(name) : ODD_GPR;
}

static struct memory_operand memory_from(const ZydisDecodedOperandMem *memory, uint64_t next)
{
	const bool has_segment = memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS;
	const uint64_t origin = memory->base == ZYDIS_REGISTER_RIP ? next : 0;

	return (struct memory_operand){(int64_t)(origin + (uint64_t)memory->disp.value),
				       has_segment ? ODD_GPR : address_gpr(memory->base), address_gpr(memory->index),
				       memory->scale, true};
}

static void read_operands(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
			  const ZydisDecodedOperand *operands, uint64_t next)
{
	for (size_t i = 0; i < decoded->operand_count; i++) {
		const ZydisDecodedOperand *operand = &operands[i];
		const bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_written) {
			instruction->writes |= (uint16_t)(1U << gpr_of(operand->reg.value));
		} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && i < decoded->operand_count_visible) {
			instruction->memory = memory_from(&operand->mem, next);
			instruction->store_size = is_written ? operand->size / 8 : 0;
		} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
			instruction->is_direct = operand->imm.is_relative;
			instruction->immediate = (int64_t)(operand->imm.value.u + (instruction->is_direct ? next : 0));
		}
	}
	if (decoded->operand_count_visible > 0)
		instruction->dest = gpr_operand(&operands[0]);
	if (decoded->operand_count_visible > 1)
		instruction->source = gpr_operand(&operands[1]);
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_TRAP;
	case ZYDIS_MNEMONIC_XABORT: /* does nothing outside a transaction */
	case ZYDIS_MNEMONIC_XEND:
		return FLOW_NEXT;
	default:
		break;
	}
	if (decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED || decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return FLOW_INVALID;
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET: /* one that pops arguments would mislead its callers' analysis */
		return decoded->opcode == 0xc3 ? FLOW_RETURN : FLOW_INVALID;
	case ZYDIS_CATEGORY_IO:
	case ZYDIS_CATEGORY_IOSTRINGOP:
	case ZYDIS_CATEGORY_INTERRUPT:
		return FLOW_INVALID;
	default:
		return FLOW_NEXT;
	}
}

static enum condition condition_of(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_JZ:
		return IF_EQUAL;
	case ZYDIS_MNEMONIC_JNZ:
		return IF_UNEQUAL;
	case ZYDIS_MNEMONIC_JNBE:
		return IF_ABOVE;
	case ZYDIS_MNEMONIC_JBE:
		return IF_NOT_ABOVE;
	case ZYDIS_MNEMONIC_JS:
	case ZYDIS_MNEMONIC_JL:
		return IF_NEGATIVE;
	case ZYDIS_MNEMONIC_JNS:
	case ZYDIS_MNEMONIC_JNL:
		return IF_NOT_NEGATIVE;
	default:
		return IF_OTHER;
	}
}

static enum operation move_operation(struct instruction *instruction, unsigned width, bool has_immediate)
{
	if (instruction->dest == NO_GPR)
		return width == 64 && instruction->store_size && instruction->source != NO_GPR ? OP_STORE : OP_OTHER;
	if (has_immediate) {
		if (width == 32)
			instruction->immediate = (uint32_t)instruction->immediate;
		return width >= 32 ? OP_SET : width == 8 ? OP_SET_LOW_BYTE : OP_OTHER;
	}
	if (instruction->source != NO_GPR)
		return width == 64 ? OP_MOVE : width == 32 ? OP_WIDEN : OP_OTHER;
	return width == 64 && instruction->memory.is_present ? OP_LOAD : OP_OTHER;
}

static enum operation arithmetic_operation(struct instruction *instruction, ZydisMnemonic mnemonic, unsigned width,
					   bool has_immediate)
{
	const bool has_source = instruction->source != NO_GPR, is_twice = instruction->source == instruction->dest;

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
		return width == 64 ? OP_ADDRESS : OP_OTHER;
	case ZYDIS_MNEMONIC_MOVZX:
		return has_source && width >= 32 ? OP_WIDEN : OP_OTHER;
	case ZYDIS_MNEMONIC_MOVSXD:
		return width != 64 ? OP_OTHER : has_source ? OP_WIDEN : OP_LOAD_OFFSET;
	case ZYDIS_MNEMONIC_XOR:
		return is_twice && width >= 32 ? OP_SET : OP_OTHER;
	case ZYDIS_MNEMONIC_ADD:
		return width == 64 && (has_source || has_immediate) ? OP_ADD : OP_OTHER;
	case ZYDIS_MNEMONIC_SUB:
		instruction->immediate = -instruction->immediate;
		return width == 64 && has_immediate ? OP_ADD : OP_OTHER;
	case ZYDIS_MNEMONIC_AND:
		return has_immediate && (width == 64 || (width == 32 && (int32_t)instruction->immediate >= 0))
			       ? OP_MASK
			       : OP_OTHER;
	case ZYDIS_MNEMONIC_CMP:
		return has_immediate || (has_source && width == 64) ? OP_COMPARE : OP_OTHER;
	case ZYDIS_MNEMONIC_TEST: /* of a register with itself, it is a comparison with 0 */
		instruction->source = NO_GPR;
		return is_twice ? OP_COMPARE : OP_OTHER;
	default:
		return OP_OTHER;
	}
}

static enum operation operation_of(struct instruction *instruction, const ZydisDecodedInstruction *decoded)
{
	const unsigned width = decoded->operand_width;
	const bool has_immediate = decoded->raw.imm[0].size != 0;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return OP_NOP;
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		instruction->source = instruction->dest;
		return width == 64 ? OP_PUSH : OP_OTHER;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
		return width == 64 ? OP_POP : OP_OTHER;
	case ZYDIS_MNEMONIC_LEAVE:
		return width == 64 ? OP_LEAVE : OP_OTHER;
	case ZYDIS_MNEMONIC_SYSCALL:
		return OP_SYSCALL;
	case ZYDIS_MNEMONIC_MOV:
		return move_operation(instruction, width, has_immediate);
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_SHL:
		if (has_immediate && !instruction->immediate) /* fences and stack probes leave the word as it is */
			instruction->store_size = 0;
		break;
	default:
		break;
	}
	if (instruction->dest == NO_GPR)
		return OP_OTHER;
	return arithmetic_operation(instruction, decoded->mnemonic, width, has_immediate);
}

static bool starts_with_pop(const uint8_t *bytes, size_t size)
{
	return size >= 2 && (bytes[bytes[0] == 0x41] & 0xf8) == 0x58;
}

void instruction_decode(struct instruction *instruction, struct section code)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

	*instruction = (struct instruction){.length = 1, .dest = NO_GPR, .source = NO_GPR};
	/* Two zeros do decode, but only data holds them. */
	if (!code.size || (code.size > 1 && !code.data[0] && !code.data[1]) ||
	    ZYAN_FAILED(ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &decoded, operands)))
		return;

	const uint64_t next = code.address + decoded.length;

	instruction->length = decoded.length;
	read_operands(instruction, &decoded, operands, next);
	instruction->flow = (uint8_t)flow_of(&decoded);
	instruction->pops_arguments = decoded.meta.category == ZYDIS_CATEGORY_RET && decoded.opcode == 0xc2;
	instruction->condition = (uint8_t)condition_of(decoded.mnemonic);
	instruction->operation = (uint8_t)operation_of(instruction, &decoded);
	if (instruction->flow == FLOW_CALL && instruction->is_direct && (uint64_t)instruction->immediate == next &&
	    starts_with_pop(code.data + decoded.length, code.size - decoded.length)) {
		/* A way to read the pc, not a call of the next function. */
		instruction->flow = FLOW_NEXT;
		instruction->operation = OP_PUSH;
	}
}

/* The forms that assemblers and linkers fill with: prefixes, then 90 or 0f 1f with an operand based on rax. */
static size_t nop_length(const uint8_t *bytes, size_t size)
{
	size_t at = 0;

	while (at < size && at < 14 && (bytes[at] == 0x66 || bytes[at] == 0x2e))
		at++;
	if (at < size && bytes[at] == 0x90)
		return at + 1;
	if (size - at < 3 || bytes[at] != 0x0f || bytes[at + 1] != 0x1f || bytes[at + 2] & 0x3b)
		return 0;

	static const uint8_t displacement_size[] = {0, 1, 4, 0};
	const uint8_t form = bytes[at + 2];

	at += 3U + (form & 4 ? 1 : 0) + displacement_size[form >> 6];
	return at < size ? at : size; /* the FDE of a signal trampoline starts inside the no-op before it */
}

size_t padding_length(struct section code)
{
	size_t at = 0;
	bool is_after_zero = false;

	while (at < code.size) {
		const bool is_zero = !code.data[at] && (at + 1 == code.size || !code.data[at + 1] || is_after_zero);
		const size_t length = is_zero || code.data[at] == 0xcc ? 1 : nop_length(code.data + at, code.size - at);

		if (!length)
			break;
		at += length;
		is_after_zero = is_zero;
	}
	return at;
}
