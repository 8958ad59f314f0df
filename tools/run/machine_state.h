/* The registers and the instruction of a crash, in words. */
#ifndef FUW_RUN_MACHINE_STATE_H
#define FUW_RUN_MACHINE_STATE_H

#include "preload/crash/facts.h"

#include <stddef.h>

enum { NAMED_REGISTERS_MAX = 34 };

struct machine_state {
	size_t register_count;
	struct named_register {
		char name[8];
		uint64_t value;
	} registers[NAMED_REGISTERS_MAX];
	uint64_t pc;
	char bytes[3 * INSTRUCTION_MAX + 1]; /* in hexadecimal, with spaces; empty if the code cannot be read */
	char text[128];			     /* empty if it cannot be decoded */
};

void describe_machine_state(struct machine_state *state, const struct crash_facts *facts);

#endif
