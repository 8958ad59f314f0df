#include "core/cfi/expression.h"

enum { STACK_MAX = 24, STEPS_MAX = 1000 };

struct evaluation {
	const struct frame_state *frame;
	struct cursor code;
	enum cfi_status status; /* the first failure */
	unsigned depth;
	uint64_t stack[STACK_MAX];
};

enum cfi_status fuw_cfi_register_value(const struct frame_state *frame, uint64_t number, uint64_t *value)
{
	const struct registers *registers = frame->registers;
	const struct machine *machine = frame->machine;

	if (number == machine->pc)
		*value = registers->pc;
	else if (number < REGISTER_COUNT && registers->known >> number & 1)
		*value = registers->value[number];
	else if (machine->vector_length && number == machine->vector_length && registers->vector_granules)
		*value = registers->vector_granules;
	else
		return CFI_NEEDS_REGISTER;
	return CFI_OK;
}

static uint64_t fail(struct evaluation *evaluation, enum cfi_status status)
{
	if (evaluation->status == CFI_OK)
		evaluation->status = status;
	return 0;
}

static void push(struct evaluation *evaluation, uint64_t value)
{
	if (evaluation->depth == STACK_MAX)
		fail(evaluation, CFI_BAD);
	else
		evaluation->stack[evaluation->depth++] = value;
}

static uint64_t pop(struct evaluation *evaluation)
{
	return evaluation->depth ? evaluation->stack[--evaluation->depth] : fail(evaluation, CFI_BAD);
}

static uint64_t pick(struct evaluation *evaluation, unsigned below)
{
	return below < evaluation->depth ? evaluation->stack[evaluation->depth - 1 - below] : fail(evaluation, CFI_BAD);
}

/* Moves the top of the stack down by that many places. */
static void sink(struct evaluation *evaluation, unsigned places)
{
	if (places >= evaluation->depth) {
		fail(evaluation, CFI_BAD);
		return;
	}
	for (uint64_t *slot = &evaluation->stack[evaluation->depth - 1]; places--; slot--) {
		const uint64_t upper = slot[0];

		slot[0] = slot[-1];
		slot[-1] = upper;
	}
}

static uint64_t register_value(struct evaluation *evaluation, uint64_t number)
{
	uint64_t value;
	const enum cfi_status status = fuw_cfi_register_value(evaluation->frame, number, &value);

	return status == CFI_OK ? value : fail(evaluation, status);
}

static uint64_t load(struct evaluation *evaluation, uint64_t address, unsigned size)
{
	const struct memory *memory = evaluation->frame->memory;
	/* Stay in the aligned word where that holds the value: the next one may be unreadable. */
	const unsigned skipped = (address & 7) + size <= 8 ? address & 7 : 0;
	uint64_t word;

	if (!size || size > 8 || evaluation->status != CFI_OK)
		return fail(evaluation, CFI_BAD);
	if (!memory->read_word(memory->reader, address - skipped, &word))
		return fail(evaluation, CFI_UNREADABLE);
	return word >> 8 * skipped & UINT64_MAX >> (64 - 8 * size);
}

static uint64_t binary(struct evaluation *evaluation, uint8_t opcode)
{
	const uint64_t b = pop(evaluation), a = pop(evaluation);

	switch (opcode) {
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_PLUS:
		return a + b;
	case OP_MINUS:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_DIV: /* the least number over -1 would trap */
		return !b ? fail(evaluation, CFI_BAD) : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
	case OP_MOD:
		return b ? a % b : fail(evaluation, CFI_BAD);
	case OP_SHL:
		return b < 64 ? a << b : 0;
	case OP_SHR:
		return b < 64 ? a >> b : 0;
	case OP_SHRA:
		return (uint64_t)((int64_t)a >> (b < 64 ? b : 63));
	case OP_EQ:
		return a == b;
	case OP_NE:
		return a != b;
	case OP_GE:
		return (int64_t)a >= (int64_t)b;
	case OP_GT:
		return (int64_t)a > (int64_t)b;
	case OP_LE:
		return (int64_t)a <= (int64_t)b;
	case OP_LT:
		return (int64_t)a < (int64_t)b;
	default:
		return fail(evaluation, CFI_BAD);
	}
}

/* The operations that end by pushing one value. */
static uint64_t compute(struct evaluation *evaluation, uint8_t opcode)
{
	struct cursor *code = &evaluation->code;
	uint64_t value;

	if (opcode >= OP_LIT0 && opcode < OP_REG0)
		return (uint64_t)opcode - OP_LIT0;
	if (opcode >= OP_REG0 && opcode < OP_BREG0)
		return register_value(evaluation, (uint64_t)opcode - OP_REG0);
	if (opcode >= OP_BREG0 && opcode < OP_REGX)
		return register_value(evaluation, (uint64_t)opcode - OP_BREG0) + cursor_sleb(code);
	switch (opcode) {
	case OP_ADDR:
	case OP_CONST8U:
	case OP_CONST8S:
		return cursor_unsigned(code, 8);
	case OP_CONST1U:
		return cursor_unsigned(code, 1);
	case OP_CONST1S:
		return cursor_signed(code, 1);
	case OP_CONST2U:
		return cursor_unsigned(code, 2);
	case OP_CONST2S:
		return cursor_signed(code, 2);
	case OP_CONST4U:
		return cursor_unsigned(code, 4);
	case OP_CONST4S:
		return cursor_signed(code, 4);
	case OP_CONSTU:
		return cursor_uleb(code);
	case OP_CONSTS:
		return cursor_sleb(code);
	case OP_REGX:
		return register_value(evaluation, cursor_uleb(code));
	case OP_BREGX:
		value = register_value(evaluation, cursor_uleb(code));
		return value + cursor_sleb(code);
	case OP_DUP:
		return pick(evaluation, 0);
	case OP_OVER:
		return pick(evaluation, 1);
	case OP_PICK:
		return pick(evaluation, cursor_byte(code));
	case OP_DEREF:
		return load(evaluation, pop(evaluation), 8);
	case OP_DEREF_SIZE:
		value = pop(evaluation);
		return load(evaluation, value, cursor_byte(code));
	case OP_ABS:
		value = pop(evaluation);
		return (int64_t)value < 0 ? -value : value;
	case OP_NEG:
		return -pop(evaluation);
	case OP_NOT:
		return ~pop(evaluation);
	case OP_PLUS_UCONST:
		return pop(evaluation) + cursor_uleb(code);
	default:
		return binary(evaluation, opcode);
	}
}

static void branch(struct evaluation *evaluation, struct cursor whole, bool is_taken)
{
	const uint64_t distance = cursor_signed(&evaluation->code, 2);

	if (!is_taken || evaluation->code.failed)
		return;
	cursor_take(&whole, (uint64_t)(evaluation->code.at - whole.at) + distance);
	evaluation->code = whole;
}

enum cfi_status fuw_cfi_evaluate(const struct frame_state *frame, int32_t expression, const uint64_t *cfa,
				 uint64_t *result)
{
	const struct cursor whole = expression_at(frame->cfi, expression);
	struct evaluation evaluation = {.frame = frame, .code = whole};

	if (cfa)
		push(&evaluation, *cfa);
	for (unsigned steps = 0; cursor_left(&evaluation.code) && evaluation.status == CFI_OK; steps++) {
		const uint8_t opcode = cursor_byte(&evaluation.code);

		if (steps == STEPS_MAX)
			return CFI_BAD;
		if (opcode == OP_SKIP || opcode == OP_BRA)
			branch(&evaluation, whole, opcode == OP_SKIP || pop(&evaluation));
		else if (opcode == OP_SWAP || opcode == OP_ROT)
			sink(&evaluation, opcode == OP_SWAP ? 1 : 2);
		else if (opcode == OP_DROP)
			pop(&evaluation);
		else if (opcode != OP_NOP)
			push(&evaluation, compute(&evaluation, opcode));
	}
	*result = pop(&evaluation);
	return evaluation.code.failed ? CFI_BAD : evaluation.status;
}
