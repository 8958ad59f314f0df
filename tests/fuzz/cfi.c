/*
 * The CFI interpreter and its expressions. The first byte picks the machine and what the rest is: a section, an
 * .eh_frame_hdr with the section behind it, one FDE's program, or one expression.
 */
#include "tests/tables/frames.h"

#include <stdlib.h>

enum { INDEX_MAX = 16, ROWS_MAX = 64 };

struct visit {
	const struct cfi *cfi;
	bool is_alone; /* no other FDE can answer for these addresses */
	unsigned rows;
};

static bool read_word(void *reader, uint64_t address, uint64_t *word)
{
	(void)reader;
	*word = address * 0x9e3779b97f4a7c15U;
	return address >> 60 != 1;
}

/* A rule must give what its row gives. */
static void unwind_both_ways(const struct cfi *cfi, const struct cfi_row *row, uint64_t pc)
{
	const struct machine *machine = machine_for(cfi->elf_machine);
	const struct rule rule = rule_at(fuw_cfi_rule_for(cfi, row), pc);
	struct registers before = {.pc = pc, .known = UINT32_MAX, .vector_granules = 2};

	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		before.value[i] = (i + 1ULL) << 40;

	struct registers after = before;
	const enum cfi_status status = fuw_cfi_unwind(cfi, row, &(struct memory){read_word, NULL}, &after);

	if ((status != CFI_OK && memcmp(&before, &after, sizeof after) != 0) ||
	    (status == CFI_OUTERMOST) != (rule.kind == RULE_END))
		abort();
	if (rule.kind != RULE_SP && rule.kind != RULE_FP && rule.kind < RULE_REGISTER)
		return;

	const unsigned base = rule.kind == RULE_SP   ? machine->sp
			      : rule.kind == RULE_FP ? machine->fp
						     : rule.kind - RULE_REGISTER;
	const uint64_t cfa = before.value[base] + rule.cfa_offset;
	uint64_t ra = before.value[machine->ra], fp = before.value[machine->fp];

	if (!(rule.flags & RULE_RA_IN_LINK))
		read_word(NULL, cfa + rule_ra_offset(machine, rule), &ra);
	if (rule.flags & RULE_SAVES_FP)
		read_word(NULL, cfa + rule.saved_offset, &fp);
	if (status != CFI_OK || after.pc != ra || after.value[machine->sp] != cfa || after.value[machine->fp] != fp)
		abort();
}

static void visit_row(void *context, uint64_t start, uint64_t end, const struct cfi_row *row)
{
	struct visit *visit = context;
	struct cfi_row found;

	if (start >= end)
		abort();
	if (visit->rows++ >= ROWS_MAX)
		return;

	const enum cfi_status status = fuw_cfi_row_at(visit->cfi, end - 1, &found);

	if (visit->is_alone &&
	    (status != CFI_OK || memcmp(&found, row, offsetof(struct cfi_row, ra_is_signed) + 1) != 0))
		abort();
	unwind_both_ways(visit->cfi, row, start);
}

static void visit_all(struct cfi cfi, bool is_alone)
{
	struct cfi_index_entry entries[INDEX_MAX];
	struct cfi_row remembered[CFI_REMEMBERED_MAX];
	struct cfi_function function;
	struct visit visit = {&cfi, is_alone, 0};

	fuw_cfi_function_at(&cfi, FUNCTION_START, &function);
	if (!cfi.index)
		fuw_cfi_build_index(&cfi, entries, INDEX_MAX);
	for (size_t i = 0; i < cfi.index_count && i < INDEX_MAX; i++)
		if (fuw_cfi_function_in_index(&cfi, i, &function) == CFI_OK)
			fuw_cfi_visit_rows(&cfi, &function, &(struct cfi_visitor){visit_row, &visit, remembered});
}

static void visit_program(uint16_t elf_machine, struct text program)
{
	struct cfi cfi = *(elf_machine == EM_X86_64 ? x86_64_function(program) : aarch64_function(program));
	uint8_t *exact = malloc(cfi.frames.size); /* so that a read past the end is seen */

	cfi.frames.data = memcpy(exact, cfi.frames.data, cfi.frames.size);
	visit_all(cfi, true);
	free(exact);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size || size > 8192)
		return 0;

	const struct section rest = {data + 1, size - 1, FRAMES_ADDRESS};
	struct cfi cfi = {rest, .elf_machine = *data & 1 ? EM_AARCH64 : EM_X86_64, .is_debug_frame = *data & 2};
	uint8_t program[128] = {0x16, machine_for(cfi.elf_machine)->ra, (uint8_t)rest.size};

	if (*data & 4) {
		visit_program(cfi.elf_machine, (struct text){rest.data, rest.size});
	} else if (*data & 8 && rest.size <= sizeof program - 3) {
		memcpy(program + 3, rest.data, rest.size);
		visit_program(cfi.elf_machine, (struct text){program, rest.size + 3});
	} else {
		if (*data & 16)
			fuw_cfi_read_header(&cfi, rest);
		visit_all(cfi, false);
	}
	return 0;
}
