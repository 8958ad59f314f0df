#include "target/calls.h"

#include "core/arch/code.h"
#include "tables/derive/instruction.h"
#include "target/module_file.h"

#include <string.h>

enum { MOST_FUNCTIONS = 16 };

/* Goes from the function that was called through its tail calls and its cold parts. */
struct jump_search {
	const struct machine *machine;
	const struct image *image;
	struct cfi cfi;
	struct cfi_function found[MOST_FUNCTIONS];
	size_t count;
};

/* False for code that cannot be followed. */
static bool add_function(struct jump_search *search, uint64_t address)
{
	for (size_t i = 0; i < search->count; i++)
		if (address >= search->found[i].start && address < search->found[i].end)
			return true;
	return search->count < MOST_FUNCTIONS &&
	       fuw_cfi_function_at(&search->cfi, address, &search->found[search->count++]) == CFI_OK;
}

/* Sets only the length, the flow and the target. Conditional branches are too short to leave a function there. */
static void decode_aarch64(struct instruction *instruction, struct section code)
{
	uint32_t word;

	*instruction = (struct instruction){.length = sizeof word, .flow = FLOW_INVALID};
	if (code.size < sizeof word)
		return;
	memcpy(&word, code.data, sizeof word);

	const uint64_t before = (uint64_t)word << 32;
	const enum transfer transfer = aarch64_transfer(before);

	instruction->is_direct = (word >> 26 & 0x1f) == 0x05; /* b, bl */
	instruction->immediate = (int64_t)aarch64_call_target(code.address + sizeof word, before);
	if (word >> 12 == 0xd65f0)
		instruction->flow = FLOW_RETURN;
	else
		instruction->flow = transfer == TRANSFER_JUMP ? FLOW_JUMP : transfer ? FLOW_CALL : FLOW_NEXT;
}

/* A jump through a pointer with the frame still in place is a switch, and no tail call. */
static bool has_frame_at(const struct jump_search *search, uint64_t address)
{
	struct cfi_row row;

	return fuw_cfi_row_at(&search->cfi, address, &row) == CFI_OK && !row.cfa_is_expression &&
	       (row.cfa_register != search->machine->sp ||
		row.cfa_offset > (search->machine->has_link_register ? 0 : 8));
}

/* Adds the functions that this one jumps to. False if it may go anywhere. */
static bool add_jumps(struct jump_search *search, struct cfi_function function)
{
	struct instruction next = {.flow = FLOW_INVALID};

	for (uint64_t at = function.start; at < function.end; at += next.length) {
		struct section code = fuw_image_bytes_at(search->image, at);

		code.address = at;
		if (search->machine->elf_machine == EM_X86_64)
			instruction_decode(&next, code);
		else
			decode_aarch64(&next, code);

		const uint64_t target = (uint64_t)next.immediate;

		if (next.flow == FLOW_INVALID)
			return false;
		if ((next.flow == FLOW_JUMP || next.flow == FLOW_BRANCH) &&
		    !(next.is_direct ? add_function(search, target) : has_frame_at(search, at)))
			return false;
		/* A retpoline calls into itself, and jumps by returning. */
		if (next.flow == FLOW_CALL && next.is_direct && target > function.start && target < function.end)
			return false;
	}
	/* Assembly may run on into the next function. */
	return (next.flow != FLOW_NEXT && next.flow != FLOW_BRANCH) || add_function(search, function.end);
}

bool call_can_reach(const struct module_file *file, uint64_t return_address, uint64_t callee)
{
	struct jump_search search = {.machine = machine_for(file->image.elf_machine), .image = &file->image};
	uint64_t before;

	if (!module_file_is_intact(file) || !search.machine || !fuw_image_cfi(&file->image, &search.cfi))
		return true;

	const struct section code = fuw_image_bytes_at(&file->image, return_address - sizeof before);

	if (code.size < sizeof before)
		return true;
	memcpy(&before, code.data, sizeof before);

	const uint64_t called = code_call_target(search.machine, return_address, before);

	/* Other instructions can end like a direct call, but hardly like one of a function's start. */
	if (code_transfer(search.machine, before) != TRANSFER_DIRECT_CALL || !add_function(&search, called) ||
	    search.found[0].start != called)
		return true;
	for (size_t i = 0; i < search.count; i++)
		if ((callee >= search.found[i].start && callee < search.found[i].end) ||
		    !add_jumps(&search, search.found[i]))
			return true;
	return false;
}
