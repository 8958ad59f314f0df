#include "derive/aarch64.h"

#include "derive/dynamic.h"

#include <stdlib.h>

/* An instruction matches when its bits under the mask are these. */
struct pattern {
	uint32_t mask, bits;
};

static const struct pattern nop = {~0U, 0xd503201f}, zero = {~0U, 0}, bti = {0xffffff3f, 0xd503241f},
			    push_x16_x30 = {~0U, 0xa9bf7bf0}, adrp_x16 = {0x9f00001f, 0x90000010},
			    ldr_x17 = {0xffc003ff, 0xf9400211}, add_x16 = {0xffc003ff, 0x91000210},
			    authenticate_x17 = {0xffffffbf, 0xd503219f}, br_x16 = {~0U, 0xd61f0200},
			    br_x17 = {~0U, 0xd61f0220}, br = {0xfffffc1f, 0xd61f0000}, b = {0xfc000000, 0x14000000},
			    bl = {0xfc000000, 0x94000000}, ret = {0xfffff000, 0xd65f0000},
			    number_of_sigreturn = {0x7fffffff, 0x52801168}, svc = {~0U, 0xd4000001};

enum { INSTRUCTION_SIZE = 4, LONGEST_ENTRY = 64 };

/* Moves past the next instruction if it matches. */
static bool take(struct section *code, struct pattern pattern)
{
	uint32_t word;

	if (!table_entry_at(*code, 0, &word, sizeof word) || (word & pattern.mask) != pattern.bits)
		return false;
	*code = bytes_after(*code, sizeof word);
	return true;
}

static bool take_stub(struct section *code)
{
	if (!take(code, adrp_x16))
		return false;
	if (take(code, add_x16))
		return take(code, br_x16);
	if (!take(code, ldr_x17) || !take(code, add_x16))
		return false;
	take(code, authenticate_x17);
	return take(code, br_x17);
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
	rest = code;
	take(&rest, bti);

	const bool pushes = take(&rest, push_x16_x30);
	const uint64_t body = rest.address;

	if (take_stub(&rest)) {
		add_derived_row(writer, start, pushes ? body : rest.address, leaf_rule(0));
		if (pushes)
			add_derived_row(writer, body, rest.address, leaf_rule(16));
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
