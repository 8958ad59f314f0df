#include "run/machine_state.h"

#include "core/arch/context.h"
#include "core/arch/host.h"

#include <Zydis/Zydis.h>
#include <stdio.h>

static void add_register(struct machine_state *state, const char *name, uint64_t value)
{
	struct named_register *const next = &state->registers[state->register_count++];

	snprintf(next->name, sizeof next->name, "%.7s", name);
	next->value = value;
}

/* Gives the instruction's size. */
static size_t describe_x86_64(struct machine_state *state, const struct crash_facts *facts)
{
	static const struct {
		char name[4];
		uint8_t dwarf_number;
	} named[] = {{"rax", 0},  {"rbx", 3},  {"rcx", 2},  {"rdx", 1}, {"rsi", 4},  {"rdi", 5},
		     {"rbp", 6},  {"rsp", 7},  {"r8", 8},   {"r9", 9},	{"r10", 10}, {"r11", 11},
		     {"r12", 12}, {"r13", 13}, {"r14", 14}, {"r15", 15}};
	ZydisDisassembledInstruction decoded;

	for (size_t i = 0; i < sizeof named / sizeof *named; i++)
		add_register(state, named[i].name, facts->context[context_x86_64.registers[named[i].dwarf_number]]);
	add_register(state, "rip", state->pc);
	add_register(state, "eflags", facts->context[context_x86_64.pc + 1]);
	if (ZYAN_FAILED(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, state->pc, facts->instruction,
					      facts->instruction_size, &decoded)))
		return facts->instruction_size;
	snprintf(state->text, sizeof state->text, "%s", decoded.text);
	return decoded.info.length;
}

static size_t describe_aarch64(struct machine_state *state, const struct crash_facts *facts)
{
	enum { SP = 31, INSTRUCTION_SIZE = 4 };

	for (unsigned i = 0; i < SP; i++) {
		char name[8];

		snprintf(name, sizeof name, "x%u", i);
		add_register(state, name, facts->context[context_aarch64.registers[i]]);
	}
	add_register(state, "sp", facts->context[context_aarch64.registers[SP]]);
	add_register(state, "pc", state->pc);
	add_register(state, "pstate", facts->context[context_aarch64.pc + 1]);
	return facts->instruction_size < INSTRUCTION_SIZE ? 0 : INSTRUCTION_SIZE;
}

void describe_machine_state(struct machine_state *state, const struct crash_facts *facts)
{
	*state = (struct machine_state){.pc = facts->context[context_layout_for(host_machine())->pc]};
	if (facts->instruction_size > INSTRUCTION_MAX)
		return;

	const size_t size =
		(host_machine()->elf_machine == EM_X86_64 ? describe_x86_64 : describe_aarch64)(state, facts);

	for (size_t i = 0; i < size; i++)
		snprintf(state->bytes + 3 * i, 4, i + 1 < size ? "%02x " : "%02x", facts->instruction[i]);
}
