#include "target/registers.h"

#include "core/arch/machine.h"

#include <stdlib.h>
#include <string.h>

enum { SYSCALL_ARGUMENTS = 6 };

struct set_layout {
	uint8_t word_count, pc, syscall, register_count;
	uint8_t words[REGISTER_COUNT];	      /* by DWARF number */
	uint8_t arguments[SYSCALL_ARGUMENTS]; /* DWARF numbers */
};

static const struct set_layout *layout_for(uint16_t elf_machine)
{
	static const struct set_layout x86_64 = {
		27, 16, 15, 16, {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0}, {5, 4, 1, 10, 8, 9}};
	static const struct set_layout aarch64 = {34,
						  32,
						  8,
						  32,
						  {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
						   16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
						  {0, 1, 2, 3, 4, 5}};

	return elf_machine == EM_X86_64 ? &x86_64 : &aarch64;
}

static void set_register(struct fuw_snapshot *snapshot, uint32_t number, uint64_t value)
{
	snapshot->registers[number] = value;
	snapshot->known |= 1u << number;
}

bool take_general_registers(struct fuw_snapshot *snapshot, uint16_t elf_machine, const uint64_t *words, size_t count)
{
	const struct set_layout *layout = layout_for(elf_machine);

	if (count < layout->word_count)
		return false;
	*snapshot = (struct fuw_snapshot){.size = sizeof *snapshot, .pc = words[layout->pc]};
	for (uint32_t i = 0; i < layout->register_count; i++)
		set_register(snapshot, i, words[layout->words[i]]);
	return true;
}

uint64_t syscall_in_registers(uint16_t elf_machine, const uint64_t *words)
{
	return words[layout_for(elf_machine)->syscall];
}

uint64_t snapshot_argument(const struct fuw_snapshot *snapshot, uint16_t elf_machine, size_t position)
{
	return snapshot->registers[layout_for(elf_machine)->arguments[position]];
}

void take_extra_registers(struct fuw_snapshot *snapshot, uint32_t set, const uint8_t bytes[EXTRA_SET_BYTES])
{
	uint64_t second_word;

	/* It is the mask for code addresses in one set, and starts with the vector length in the other. */
	memcpy(&second_word, bytes + sizeof second_word, sizeof second_word);
	if (set == REGISTER_SET_PAC_MASK)
		snapshot->signature_mask = second_word;
	else if (set == REGISTER_SET_SVE)
		snapshot->vector_bytes = (uint16_t)second_word;
}

bool take_blocked_registers(struct fuw_snapshot *snapshot, uint16_t elf_machine, const char *line)
{
	/* The call's number, its arguments if there is a call, then sp and pc. */
	enum { WORDS_IN_CALL = 1 + SYSCALL_ARGUMENTS + 2 };
	uint64_t words[WORDS_IN_CALL];
	size_t count = 0;

	for (char *end; count < WORDS_IN_CALL; count++, line = end) {
		words[count] = strtoull(line, &end, 0);
		if (end == line)
			break;
	}
	if (count < 3 || !words[count - 2])
		return false;
	*snapshot = (struct fuw_snapshot){.size = sizeof *snapshot, .pc = words[count - 1]};
	set_register(snapshot, machine_for(elf_machine)->sp, words[count - 2]);
	for (size_t i = 0; count == WORDS_IN_CALL && i < SYSCALL_ARGUMENTS; i++)
		set_register(snapshot, layout_for(elf_machine)->arguments[i], words[1 + i]);
	return true;
}

uint64_t snapshot_sp(const struct fuw_snapshot *snapshot, uint16_t elf_machine)
{
	return snapshot->registers[machine_for(elf_machine)->sp];
}
