/* DWARF expressions, as far as CFI may use them. Private to lib/core/cfi. */
#ifndef FUW_CORE_CFI_EXPRESSION_H
#define FUW_CORE_CFI_EXPRESSION_H

#include "core/cfi/cursor.h"

/* DW_OP_*. Each of LIT0, REG0 and BREG0 is the first of 32. */
enum expression_opcode {
	OP_ADDR = 0x03,
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST1S = 0x09,
	OP_CONST2U = 0x0a,
	OP_CONST2S = 0x0b,
	OP_CONST4U = 0x0c,
	OP_CONST4S = 0x0d,
	OP_CONST8U = 0x0e,
	OP_CONST8S = 0x0f,
	OP_CONSTU = 0x10,
	OP_CONSTS = 0x11,
	OP_DUP = 0x12,
	OP_DROP = 0x13,
	OP_OVER = 0x14,
	OP_PICK = 0x15,
	OP_SWAP = 0x16,
	OP_ROT = 0x17,
	OP_ABS = 0x19,
	OP_AND = 0x1a,
	OP_DIV = 0x1b,
	OP_MINUS = 0x1c,
	OP_MOD = 0x1d,
	OP_MUL = 0x1e,
	OP_NEG = 0x1f,
	OP_NOT = 0x20,
	OP_OR = 0x21,
	OP_PLUS = 0x22,
	OP_PLUS_UCONST = 0x23,
	OP_SHL = 0x24,
	OP_SHR = 0x25,
	OP_SHRA = 0x26,
	OP_XOR = 0x27,
	OP_BRA = 0x28,
	OP_EQ = 0x29,
	OP_GE = 0x2a,
	OP_GT = 0x2b,
	OP_LE = 0x2c,
	OP_LT = 0x2d,
	OP_NE = 0x2e,
	OP_SKIP = 0x2f,
	OP_LIT0 = 0x30,
	OP_REG0 = 0x50,
	OP_BREG0 = 0x70,
	OP_REGX = 0x90,
	OP_BREGX = 0x92,
	OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96
};

/* The frame that is being unwound. */
struct frame_state {
	const struct machine *machine;
	const struct cfi *cfi;
	const struct memory *memory;
	const struct registers *registers;
};

static inline struct cursor expression_at(const struct cfi *cfi, int32_t offset)
{
	struct cursor cursor = cursor_in(&cfi->frames, (uint32_t)offset);

	return cursor_block(&cursor);
}

/* By DWARF number, which includes the pc and the vector length. */
enum cfi_status fuw_cfi_register_value(const struct frame_state *frame, uint64_t number, uint64_t *value);

/* A register's expression starts with the CFA on its stack; the CFA's own, with cfa NULL, starts with nothing. */
enum cfi_status fuw_cfi_evaluate(const struct frame_state *frame, int32_t expression, const uint64_t *cfa,
				 uint64_t *result);

#endif
