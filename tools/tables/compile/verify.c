#include "tables/compile/verify.h"

#include "common/memory.h"
#include "core/table/format.h"
#include "tables/compile/collect.h"
#include "tables/compile/reference.h"
#include "tables/rows/rule_text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SHOWN_MAX = 20 };

struct verifier {
	const struct source *source;
	const struct table *table;
	const struct machine *machine;
	FILE *report;
	struct verdict *verdict;
	struct rows rows;
	bool *is_checked; /* for each of the source's functions */
};

/* What one stretch of code should have. */
struct expectation {
	const struct cfi *cfi;
	const struct reference_row *reference; /* NULL where libdwarf has none */
	struct rule own;		       /* used only then */
};

/* Counts it. If it is to be shown, prints up to where the right answer goes. */
static bool start_difference(struct verifier *verifier, uint64_t address, struct rule rule)
{
	if (verifier->verdict->differences++ >= SHOWN_MAX)
		return false;
	fprintf(verifier->report, "0x%" PRIx64 ": the table has ", address);
	print_rule(verifier->report, verifier->machine, rule);
	return true;
}

/* Our interpreter is asked only what libdwarf cannot say: which rows fit no rule, and whether an address is signed. */
static bool is_right(const struct verifier *verifier, const struct expectation *expected, uint64_t address,
		     struct rule rule)
{
	const struct cfi *cfi = expected->cfi;
	struct cfi_row own;

	if (!expected->reference)
		return rules_equal(rule, expected->own);
	if (rule.kind == RULE_CFI || rule.kind == RULE_NONE)
		return fuw_cfi_row_at(cfi, address, &own) == CFI_OK && rules_equal(rule, stored_rule(cfi, &own)) &&
		       reference_matches_row(expected->reference, cfi, &own);

	const bool is_signed = verifier->machine->has_link_register && fuw_cfi_row_at(cfi, address, &own) == CFI_OK &&
			       stored_rule(cfi, &own).flags & RULE_RA_SIGNED;

	return is_signed == !!(rule.flags & RULE_RA_SIGNED) && reference_matches_rule(expected->reference, rule);
}

static bool check_address(struct verifier *verifier, const struct expectation *expected, uint64_t address)
{
	const struct rule rule = fuw_table_lookup(verifier->table, address);

	if (is_right(verifier, expected, address, rule))
		return true;
	if (start_difference(verifier, address, rule)) {
		fputs(expected->reference ? "; libdwarf reads " : "; the CFI has ", verifier->report);
		if (expected->reference)
			reference_print(verifier->report, expected->reference);
		else
			print_rule(verifier->report, verifier->machine, expected->own);
		fputc('\n', verifier->report);
	}
	return false;
}

/* Looks up both ends, and every address between them where the table changes its answer. */
static void check_range(struct verifier *verifier, const struct expectation *expected, uint64_t start, uint64_t end)
{
	const struct rows *rows = &verifier->rows;
	bool holds = check_address(verifier, expected, start);

	for (size_t i = rows_up_to(rows, start); holds && i < rows->count && rows->items[i].start < end; i++)
		holds = check_address(verifier, expected, rows->items[i].start);
	if (holds && !rules_equal(fuw_table_lookup(verifier->table, start), fuw_table_lookup(verifier->table, end - 1)))
		check_address(verifier, expected, end - 1);
}

/*
 * DWARF allows neither def_cfa_register nor def_cfa_offset after an expression, but hand-written code has them, and
 * libdwarf reads them otherwise than libgcc and readelf do.
 */
static bool is_outside_dwarf(const struct cfi *cfi, const struct reference_row *row, uint64_t pc, struct rule *own_rule)
{
	struct cfi_row own;

	if (fuw_cfi_row_at(cfi, pc, &own) != CFI_OK || !own.cfa_expression ||
	    own.cfa_is_expression == (row->cfa.kind == DWARF_RULE_IS_EXPRESSION))
		return false;
	*own_rule = stored_rule(cfi, &own);
	return true;
}

/* False if libdwarf could not read it all. */
static bool check_fde(struct verifier *verifier, const struct cfi *cfi, Dwarf_Fde fde,
		      const struct dwarf_fde_facts *facts, uint64_t end)
{
	struct reference_row row = {.machine = verifier->machine,
				    .return_column = facts->return_column,
				    .is_signal_frame = strchr(facts->augmentation, 'S') != NULL};

	for (uint64_t pc = facts->start; pc < end;) {
		struct expectation expected = {.cfi = cfi, .reference = &row};

		if (!reference_read(&row, fde, pc))
			return false;

		const uint64_t next = row.cfa.next_pc > pc && row.cfa.next_pc < end ? row.cfa.next_pc : end;

		if (is_outside_dwarf(cfi, &row, pc, &expected.own)) {
			expected.reference = NULL;
			verifier->verdict->irregular_rows++;
		} else {
			verifier->verdict->rows++;
		}
		check_range(verifier, &expected, pc, next);
		pc = next;
	}
	verifier->verdict->functions++;
	return true;
}

/* Go's .debug_frame knows only the frames' sizes, also where the code has moved to another stack. */
static void check_go_fde(struct verifier *verifier, Dwarf_Fde fde, const struct dwarf_fde_facts *facts)
{
	struct reference_row row = {.machine = verifier->machine, .return_column = facts->return_column};
	const uint64_t end = facts->start + facts->length;

	for (uint64_t pc = facts->start; pc < end && reference_read(&row, fde, pc);) {
		const struct rule rule = fuw_table_lookup(verifier->table, pc);

		if ((rule.kind == RULE_SP || rule.kind == RULE_PREEMPTED) && rule.cfa_offset != row.cfa.offset &&
		    source_has_go_in(verifier->source, pc, pc + 1) && start_difference(verifier, pc, rule)) {
			fputs("; libdwarf reads ", verifier->report);
			reference_print(verifier->report, &row);
			fputc('\n', verifier->report);
		}
		verifier->verdict->rows++;
		pc = row.cfa.next_pc > pc ? row.cfa.next_pc : end;
	}
	verifier->verdict->functions++;
}

/* An FDE is passed over only where the compiler let another one win, or outside the code. */
static void check_listed_fde(struct verifier *verifier, const struct cfi *cfi, Dwarf_Fde fde)
{
	const struct source *source = verifier->source;
	struct dwarf_fde_facts facts;

	if (!fuw_dwarf_fde_facts(fde, &facts) || !facts.start || !facts.length ||
	    !fuw_image_is_code(&source->image, facts.start))
		return;

	if (source_has_go_in(source, facts.start, facts.start + facts.length)) {
		check_go_fde(verifier, fde, &facts);
		return;
	}

	const size_t position = source_function_after(source, facts.start);
	const struct source_function *function =
		position < source->function_count ? &source->functions[position] : NULL;
	uint64_t end = facts.start + facts.length;

	if (!function || function->fde.start >= end) {
		check_fde(verifier, cfi, fde, &facts, end);
		return;
	}
	if (function->cfi != cfi || function->fde.fde_address - cfi->frames.address != facts.offset)
		return;
	if (position + 1 < source->function_count && function[1].fde.start < end)
		end = function[1].fde.start;
	verifier->is_checked[position] = check_fde(verifier, cfi, fde, &facts, end);
}

static void check_section(struct verifier *verifier, struct elf_file *file, const struct cfi *cfi)
{
	struct dwarf_handle *handle = cfi->frames.size ? fuw_dwarf_open(file, DWARF_FOR_FRAMES) : NULL;
	struct dwarf_frames frames;

	if (handle && fuw_dwarf_frames(handle, cfi->is_debug_frame, &frames) == DW_DLV_OK) {
		for (Dwarf_Signed i = 0; i < frames.fde_count; i++)
			check_listed_fde(verifier, cfi, frames.fdes[i]);
		fuw_dwarf_frames_free(handle, &frames);
	}
	fuw_dwarf_close(handle);
}

struct own_check {
	struct verifier *verifier;
	const struct source_function *function;
};

static void check_own_row(void *context, uint64_t start, uint64_t end, const struct cfi_row *row)
{
	const struct own_check *check = context;
	const struct source_function *function = check->function;
	const struct expectation expected = {.own = stored_rule(function->cfi, row)};

	if (start < function->end)
		check_range(check->verifier, &expected, start, end < function->end ? end : function->end);
}

static void check_the_unread(struct verifier *verifier)
{
	struct cfi_row remembered[CFI_REMEMBERED_MAX];
	struct own_check check = {.verifier = verifier};
	const struct cfi_visitor visitor = {check_own_row, &check, remembered};

	for (size_t i = 0; i < verifier->source->function_count; i++) {
		if (verifier->is_checked[i])
			continue;
		verifier->verdict->unchecked_functions++;
		check.function = &verifier->source->functions[i];
		fuw_cfi_visit_rows(check.function->cfi, &check.function->fde, &visitor);
	}
}

/* A rule that claims to come from CFI must start in a function, and leave functions only for padding. */
static bool find_stray_address(const struct source *source, uint64_t start, uint64_t end, uint64_t *stray)
{
	uint64_t allowed = 0;

	*stray = start;
	for (size_t i = source_function_after(source, start); *stray < end; i++) {
		const uint64_t next = i < source->function_count ? source->functions[i].fde.start : UINT64_MAX;

		if (next > *stray && (next < end ? next : end) - *stray > allowed)
			return true;
		if (next >= end)
			break;
		*stray = source->functions[i].end;
		allowed = PADDING_MAX;
	}
	return false;
}

static void check_the_rest(struct verifier *verifier, bool lacks_debug_frame)
{
	for (size_t i = 0; i + 1 < verifier->rows.count; i++) {
		const struct row *row = &verifier->rows.items[i];
		uint64_t stray;

		if (row->rule.flags & RULE_DERIVED)
			verifier->verdict->derived_rows++;
		else if (row->rule.kind == RULE_NONE ||
			 source_has_go_in(verifier->source, row->start, row->start + 1) ||
			 !find_stray_address(verifier->source, row->start, row[1].start, &stray))
			continue;
		else if (lacks_debug_frame)
			verifier->verdict->sourceless_rows++;
		else if (start_difference(verifier, stray, row->rule))
			fputs("; no FDE covers this address\n", verifier->report);
	}
}

/* Symbols decide how much can be derived, and may have been stripped since: only two derived rules can disagree. */
static void check_fresh_row(struct verifier *verifier, const struct derived_row *fresh, bool is_go)
{
	const struct rows *rows = &verifier->rows;
	uint64_t address = fresh->start;

	for (size_t next = rows_up_to(rows, address); address < fresh->end; next++) {
		const struct rule rule = fuw_table_lookup(verifier->table, address);

		if ((is_go || rule.flags & RULE_DERIVED) && !rules_equal(rule, fresh->rule) &&
		    start_difference(verifier, address, rule)) {
			fputs(is_go ? "; .gopclntab gives " : "; the machine code gives ", verifier->report);
			print_rule(verifier->report, verifier->machine, fresh->rule);
			fputc('\n', verifier->report);
		}
		address = next < rows->count ? rows->items[next].start : UINT64_MAX;
	}
}

static void check_the_derived(struct verifier *verifier)
{
	struct derivation derivation;

	derive_the_rest(verifier->source, &derivation);
	for (size_t i = 0; i < derivation.row_count; i++)
		if (derivation.rows[i].rule.flags & RULE_DERIVED)
			check_fresh_row(verifier, &derivation.rows[i], false);
	derivation_free(&derivation);
}

void verify_table(struct source *source, const struct table *table, FILE *report, struct verdict *verdict)
{
	const bool has_debug_frame = table_header(table)->flags & TABLE_HAS_DEBUG_FRAME;
	struct verifier verifier = {.source = source,
				    .table = table,
				    .machine = machine_for(source->image.elf_machine),
				    .report = report,
				    .verdict = verdict};

	*verdict = (struct verdict){0};
	if (has_debug_frame)
		source_find_debug_frame(source);
	if (table_header(table)->flags & TABLE_HAS_GO_ROWS)
		source_read_go(source);
	source_read_functions(source);
	rows_of_table(table, &verifier.rows);
	verifier.is_checked = allocate(source->function_count + 1, sizeof *verifier.is_checked);
	check_section(&verifier, source->file, &source->eh_frame);
	check_section(&verifier, source->debug_frame_file, &source->debug_frame);
	check_the_unread(&verifier);
	check_the_rest(&verifier, has_debug_frame && !source->debug_frame_file);
	for (; verdict->go_rows < source->go.row_count; verdict->go_rows++)
		check_fresh_row(&verifier, &source->go.rows[verdict->go_rows], true);
	if (verdict->derived_rows)
		check_the_derived(&verifier);
	free(verifier.is_checked);
	rows_free(&verifier.rows);
}
