/* Hides a file's CFI, derives rules, and holds the two against each other at every instruction. */
#include "common/memory.h"
#include "common/message.h"
#include "common/text.h"
#include "tables/derive/agree.h"
#include "tables/derive/search.h"
#include "tables/rows/rule_text.h"

#include <inttypes.h>
#include <stdlib.h>

struct instruction_tally {
	uint64_t instructions, derived, different;
	uint64_t without_fp, unchecked; /* these have a rule, but count as neither derived nor different */
};

/* Neighbouring instructions that differ in the same way. */
struct difference {
	uint64_t function, start, end;
	struct rule stated, derived;
};

struct rule_comparison {
	const struct cfi *cfi;
	struct code_map map;
	struct instruction_tally tally;
	struct difference last;
	FILE *report; /* NULL: only count */
};

static void judge(void *observer, struct cell *cell, uint64_t address, const struct state *state)
{
	static const uint16_t flag_for[] = {[AGREEMENT_PARTIAL] = CELL_LOSES_FP,
					    [AGREEMENT_UNKNOWN] = CELL_UNCHECKED,
					    [AGREEMENT_NONE] = CELL_DIFFERS};
	const struct rule_comparison *comparison = observer;
	struct cfi_row row;

	if (cell->shape == SHAPE_NO_RULE || fuw_cfi_row_at(comparison->cfi, address, &row) != CFI_OK)
		return;

	cell->flags |= flag_for[row_agreement(comparison->cfi, &row, address, state)];
}

static void print_difference(const struct rule_comparison *comparison)
{
	const struct difference *last = &comparison->last;

	if (!comparison->report || last->start == last->end)
		return;
	fprintf(comparison->report,
		"%#" PRIx64 "-%#" PRIx64 " in the function at %#" PRIx64 "\n    CFI:  ", last->start, last->end,
		last->function);
	print_rule(comparison->report, &machine_x86_64, last->stated);
	fputs("\n    code: ", comparison->report);
	print_rule(comparison->report, &machine_x86_64, last->derived);
	fputc('\n', comparison->report);
}

static void add_difference(struct rule_comparison *comparison, struct difference next)
{
	struct difference *last = &comparison->last;

	comparison->tally.different++;
	if (last->function == next.function && last->end == next.start && rules_equal(last->stated, next.stated) &&
	    rules_equal(last->derived, next.derived)) {
		last->end = next.end;
		return;
	}
	print_difference(comparison);
	*last = next;
}

static void count_instruction(struct rule_comparison *comparison, uint64_t function, uint64_t start, uint64_t end)
{
	const struct cell *cell = map_cell(&comparison->map, start);
	const struct rule derived = comparison->map.shapes[cell ? cell->shape : SHAPE_NO_RULE].rule;
	struct cfi_row row;

	comparison->tally.instructions++;
	if (!cell || derived.kind == RULE_NONE)
		return;
	if (cell->flags & (CELL_LOSES_FP | CELL_UNCHECKED) && !(cell->flags & CELL_DIFFERS)) {
		++*(cell->flags & CELL_LOSES_FP ? &comparison->tally.without_fp : &comparison->tally.unchecked);
		return;
	}
	comparison->tally.derived++;
	/* A rule that was made for bytes decoded out of step counts as different. */
	if (((cell->flags & (CELL_BEGINS | CELL_DIFFERS)) == CELL_BEGINS && derived.kind != RULE_SIGNAL) ||
	    fuw_cfi_row_at(comparison->cfi, start, &row) != CFI_OK ||
	    (derived.kind == RULE_SIGNAL && row.is_signal_frame))
		return;
	add_difference(comparison,
		       (struct difference){function, start, end, fuw_cfi_rule_for(comparison->cfi, &row), derived});
}

/* No-ops are left out: most are padding that never runs. */
static void count_function(struct rule_comparison *comparison, struct section code)
{
	const uint64_t function = code.address;
	struct instruction instruction;

	for (code = bytes_after(code, padding_length(code)); code.size;
	     code = bytes_after(code, padding_length(code))) {
		instruction_decode(&instruction, code);
		count_instruction(comparison, function, code.address, code.address + instruction.length);
		code = bytes_after(code, instruction.length);
	}
}

/* Unlike a cold part, whose FDE may also start with the rule of an entry, but only for one no-op. */
static bool starts_whole_function(const struct image *file, const struct cfi *cfi, uint64_t start)
{
	const uint64_t address = start + padding_length(bytes_up_to(file, start, 16));
	const struct state entry = state_on_entry();
	struct cfi_row row;

	return fuw_cfi_row_at(cfi, address, &row) == CFI_OK &&
	       row_agreement(cfi, &row, address, &entry) == AGREEMENT_FULL;
}

static struct instruction_tally compare(const struct image *file, const struct cfi *cfi, bool keeps_starts,
					FILE *report)
{
	struct rule_comparison comparison = {.cfi = cfi, .report = report};
	struct cfi_function function;
	uint64_t counted = 0;

	map_create(&comparison.map, file, NULL, 0);
	comparison.map.observe = judge;
	comparison.map.observer = &comparison;
	for (size_t i = 0; keeps_starts && i < cfi->index_count; i++)
		if (fuw_cfi_function_in_index(cfi, i, &function) == CFI_OK &&
		    starts_whole_function(file, cfi, function.start))
			map_mark(&comparison.map, function.start, CELL_FUNCTION);
	explain_code(&comparison.map, NULL, 0);
	for (size_t i = 0; i < cfi->index_count; i++) {
		if (fuw_cfi_function_in_index(cfi, i, &function) != CFI_OK || function.start < counted ||
		    function.end < function.start)
			continue;
		count_function(&comparison, bytes_up_to(file, function.start, function.end - function.start));
		counted = function.end;
	}
	print_difference(&comparison);
	map_free(&comparison.map);
	return comparison.tally;
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_tally(FILE *report, const char *title, struct instruction_tally tally)
{
	fprintf(report,
		"  %-24s derived %" PRIu64 " (%.2f%%), different %" PRIu64 " (%.3f%%), rbp lost %" PRIu64
		", unchecked %" PRIu64 "\n",
		title, tally.derived, percent(tally.derived, tally.instructions), tally.different,
		percent(tally.different, tally.derived), tally.without_fp, tally.unchecked);
}

int64_t derive_compare(const char *path, const struct image *file, const struct cfi *cfi, FILE *report)
{
	if (file->elf_machine != EM_X86_64) {
		message("%s is not for x86-64, the only machine whose code is analysed; leave out --derive", path);
		return -1;
	}

	const struct instruction_tally with_starts = compare(file, cfi, true, report),
				       without = compare(file, cfi, false, NULL);

	print_text(report, path);
	fprintf(report, ": %" PRIu64 " instructions have CFI\n", with_starts.instructions);
	print_tally(report, "with function starts:", with_starts);
	print_tally(report, "without function starts:", without);
	return (int64_t)with_starts.different;
}
