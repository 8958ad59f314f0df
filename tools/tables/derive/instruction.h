/* One x86-64 instruction, reduced to what matters for the stack. Registers have their DWARF numbers. */
#ifndef FUW_TABLES_DERIVE_INSTRUCTION_H
#define FUW_TABLES_DERIVE_INSTRUCTION_H

#include "core/cfi/cfi.h"

enum gpr { RAX = 0, RCX = 2, RSI = 4, RBP = 6, RSP = 7, R11 = 11, GPR_COUNT = 16, NO_GPR = 16, ODD_GPR = 17 };

enum flow {
	FLOW_INVALID, /* no instruction, or none that a program would hold */
	FLOW_NEXT,
	FLOW_BRANCH,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_TRAP
};

enum condition { IF_OTHER, IF_EQUAL, IF_UNEQUAL, IF_ABOVE, IF_NOT_ABOVE, IF_NEGATIVE, IF_NOT_NEGATIVE };

enum operation {
	OP_OTHER, /* only `writes` and `store_size` are known */
	OP_NOP,
	OP_PUSH,	 /* source, if it is a register */
	OP_POP,		 /* into dest, if it is a register */
	OP_LEAVE,	 /* rsp = rbp, and pop rbp */
	OP_MOVE,	 /* dest = source */
	OP_WIDEN,	 /* dest = the low part of source */
	OP_SET,		 /* dest = immediate */
	OP_SET_LOW_BYTE, /* the same for its lowest byte */
	OP_ADDRESS,	 /* dest = the address of memory */
	OP_LOAD,	 /* dest = memory */
	OP_LOAD_OFFSET,	 /* dest = 32 signed bits of memory */
	OP_STORE,	 /* memory = source */
	OP_ADD,		 /* dest += source, or immediate */
	OP_MASK,	 /* dest &= immediate */
	OP_COMPARE,	 /* dest with source, or immediate */
	OP_SYSCALL
};

/* An operand relative to rip has no base, and the whole address as its displacement. */
struct memory_operand {
	int64_t displacement;
	uint8_t base, index, scale;
	bool is_present;
};

struct instruction {
	struct memory_operand memory;
	int64_t immediate; /* or the target of a direct branch, jump or call */
	uint16_t writes;   /* a bit for each register */
	uint16_t store_size;
	uint8_t length;
	uint8_t flow;	   /* enum flow */
	uint8_t condition; /* enum condition */
	uint8_t operation; /* enum operation */
	uint8_t dest, source;
	bool is_direct;
	bool pops_arguments; /* a return that does so; its flow is FLOW_INVALID */
};

void instruction_decode(struct instruction *instruction, struct section code);

/* The length of the no-ops, traps or zeros that start the code. Needs no decoder, so that it is quick. */
size_t padding_length(struct section code);

static inline bool memory_is_fixed(const struct memory_operand *memory)
{
	return memory->is_present && memory->base == NO_GPR && memory->index == NO_GPR;
}

#endif
