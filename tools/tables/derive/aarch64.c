#include "tables/derive/aarch64.h"

#include "core/arch/aarch64/stubs.h"
#include "tables/derive/dynamic.h"

#include <stdlib.h>
#include <string.h>

static const struct pattern nop = {~0U, 0xd503201f}, zero = {~0U, 0}, br = {0xfffffc1f, 0xd61f0000},
			    b = {0xfc000000, 0x14000000}, bl = {0xfc000000, 0x94000000}, ret = {0xfffff000, 0xd65f0000},
			    number_of_sigreturn = {0x7fffffff, 0x52801168}, svc = {~0U, 0xd4000001};

enum { LONGEST_ENTRY = 64 };

/* Moves past the next instruction if it matches. */
static bool take(struct section *code, struct pattern pattern)
{
	uint32_t word;

	if (!table_entry_at(*code, 0, &word, sizeof word) || !matches(word, pattern))
		return false;
	*code = bytes_after(*code, sizeof word);
	return true;
}

static struct stub stub_starting(struct section code)
{
	uint32_t instructions[LONGEST_STUB] = {0};

	memcpy(instructions, code.data, code.size < sizeof instructions ? code.size : sizeof instructions);
	return stub_at(instructions);
}

/* Runs to the first jump. Code that returns or stops short is some other function, after the first call. */
static bool take_entry(struct section *code)
{
	struct section rest = *code, after_call = {0};

	for (size_t i = 0; i < LONGEST_ENTRY && !take(&rest, ret); i++) {
		if (rest.size < INSTRUCTION_SIZE || take(&rest, b) || take(&rest, br)) {
			*code = rest;
			return i != 0;
		}
		if (!take(&rest, bl))
			rest = bytes_after(rest, INSTRUCTION_SIZE);
		else if (!after_call.data)
			after_call = rest;
	}
	if (after_call.data)
		*code = after_call;
	return after_call.data != NULL;
}

static struct rule leaf_rule(int32_t height)
{
	return (struct rule){height, 0, RULE_SP, RULE_RA_IN_LINK | RULE_DERIVED};
}

/* Adds the rows for what starts the code, from the padding at `start`, and gives the code after it. */
static struct section add_sequence(struct row_writer *writer, struct section code, uint64_t start, bool is_entry)
{
	struct section rest = code;

	if (is_entry && take_entry(&rest)) {
		add_derived_row(writer, start, rest.address, (struct rule){.kind = RULE_END, .flags = RULE_DERIVED});
		return rest;
	}
	rest = code;
	if (take(&rest, number_of_sigreturn) && take(&rest, svc)) {
		add_derived_row(writer, start, rest.address, (struct rule){.kind = RULE_SIGNAL, .flags = RULE_DERIVED});
		return rest;
	}

	const struct stub stub = stub_starting(code);

	if (stub.length) {
		const uint64_t body = code.address + (uint64_t)stub.after_push * INSTRUCTION_SIZE;

		rest = bytes_after(code, (uint64_t)stub.length * INSTRUCTION_SIZE);
		add_derived_row(writer, start, stub.after_push ? body : rest.address, leaf_rule(0));
		if (stub.after_push)
			add_derived_row(writer, body, rest.address, leaf_rule(STUB_PUSHES));
		return rest;
	}
	rest = bytes_after(code, code.size < INSTRUCTION_SIZE ? code.size : INSTRUCTION_SIZE);
	add_derived_row(writer, start, rest.address, (struct rule){0});
	return rest;
}

void add_aarch64_rows(struct row_writer *writer, const struct image *file, const struct code_range *covered,
		      size_t covered_count)
{
	size_t count;
	struct section *gaps = find_gaps(file, covered, covered_count, &count);
	const uint64_t entry = program_entry(file);

	for (size_t i = 0; i < count; i++) {
		for (struct section code = gaps[i]; code.size;) {
			const uint64_t start = code.address;

			while (code.address != entry && (take(&code, nop) || take(&code, zero)))
				continue;
			if (code.size)
				code = add_sequence(writer, code, start, entry && code.address == entry);
		}
	}
	free(gaps);
}
