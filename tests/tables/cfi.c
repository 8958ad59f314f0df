/* Finding FDEs, running their programs, and turning rows into rules. */
#include "tests/support/unit.h"
#include "tests/tables/frames.h"

#include <stdlib.h>

static struct frames frames;

static struct cfi_row row_at(const struct cfi *cfi, uint64_t offset)
{
	struct cfi_row row;

	ck_assert_int_eq(fuw_cfi_row_at(cfi, FUNCTION_START + offset, &row), CFI_OK);
	return row;
}

static void expect_rule(const struct cfi *cfi, struct rule expected)
{
	const struct cfi_row row = row_at(cfi, FUNCTION_SIZE - 1);
	const struct rule rule = fuw_cfi_rule_for(cfi, &row);

	ck_assert_mem_eq(&rule, &expected, sizeof rule);
}

START_TEST(x86_64_rules)
{
	const struct rule ask = {.kind = RULE_CFI};
	const struct {
		struct text program;
		struct rule rule;
	} cases[] = {
		{TEXT(""), {8, 0, RULE_SP, 0}},
		{TEXT("\x41\x0e\x10\x86\2\x43\x0d\6"), {16, -16, RULE_FP, RULE_SAVES_FP}},
		{TEXT("\x86\2\xc6"), {8, 0, RULE_SP, 0}},
		{TEXT("\x0e\x80\x80\x40"), {1 << 20, 0, RULE_SP, 0}},
		{TEXT("\x13\x7c\x11\6\3\x2e\x10"), {32, -24, RULE_SP, RULE_SAVES_FP}},
		{TEXT("\x12\3\x7e\x2f\6\1"), {16, 8, RULE_REGISTER + 3, RULE_SAVES_FP}},
		{TEXT("\7\6"), {8, 0, RULE_SP, RULE_LOSES_FP}},
		{TEXT("\x14\7\0"), {8, 0, RULE_SP, 0}},
		{TEXT("\7\x10"), {0, 0, RULE_END, 0}},
		{TEXT("\x0f\x0b\x77\x08\x80\0\x3f\x1a\x3b\x2a\x33\x24\x22"), {8, 11, RULE_PLT, 0}},
		{TEXT("\x10\6\2\x76\0\x0f\3\x76\x78\6"), {-8, 0, RULE_REALIGNED, RULE_SAVES_FP}},
		{TEXT("\x0e\x20\x0f\3\x77\0\6\x0d\7"), {32, 0, RULE_SP, 0}}, /* the offset outlives an expression */
		{TEXT("\x0e\x80\x80\x80\x80\x08"), ask},		     /* 2 GiB */
		{TEXT("\x86\x81\x20"), ask},				     /* rbp is too far */
		{TEXT("\x09\x10\5"), ask},				     /* as in vfork() */
		{TEXT("\x09\6\3"), ask},
		{TEXT("\x09\7\x08"), ask}, /* as in longjmp() */
		{TEXT("\x90\2"), ask},
		{TEXT("\x0f\5\x77\x08\6\x23\x08"), ask},
		{TEXT("\x86\2\x0f\3\x76\x78\6"), ask},
		{TEXT("\x0c\x10\x08"), ask},
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		expect_rule(x86_64_function(cases[i].program), cases[i].rule);
	/* The CIE saves and restores rbp. */
	expect_rule(function_with(EM_X86_64, TEXT("\1zR\0\1\x78\x10\1\3\x0c\7\x08\x90\1\x86\2\xc6"), TEXT("")),
		    (struct rule){8, 0, RULE_SP, 0});
	/* A signal frame, but not the kernel's. */
	expect_rule(function_with(EM_X86_64, TEXT("\1zRS\0\1\x78\x10\1\3\x0c\7\x08\x90\1"), TEXT("")), ask);
}
END_TEST

START_TEST(aarch64_rules)
{
	const struct rule ask = {.kind = RULE_CFI};

	expect_rule(aarch64_function(TEXT("")), (struct rule){0, 0, RULE_SP, RULE_RA_IN_LINK});
	expect_rule(aarch64_function(TEXT("\x2d\x41\x0e\x20\x9d\4\x9e\3")),
		    (struct rule){32, -32, RULE_SP, RULE_SAVES_FP | RULE_RA_SIGNED});
	expect_rule(aarch64_function(TEXT("\x2d\x0a\x2d\x41\x0b")),
		    (struct rule){0, 0, RULE_SP, RULE_RA_IN_LINK | RULE_RA_SIGNED});
	/* set_ra_state, with a second operand of two bytes; and a saved vector length, which no rule restores */
	expect_rule(aarch64_function(TEXT("\x2b\2\xff\x7e")),
		    (struct rule){0, 0, RULE_SP, RULE_RA_IN_LINK | RULE_RA_SIGNED});
	expect_rule(aarch64_function(TEXT("\x2d\x2b\0\0")), (struct rule){0, 0, RULE_SP, RULE_RA_IN_LINK});
	expect_rule(aarch64_function(TEXT("\xae\2")), (struct rule){.kind = RULE_CFI});
	expect_rule(aarch64_function(TEXT("\xae\2\xee")), (struct rule){0, 0, RULE_SP, RULE_RA_IN_LINK});
	expect_rule(aarch64_function(TEXT("\x2d\x16\x22\1\x30")), (struct rule){0, 0, RULE_SP, RULE_RA_IN_LINK});
	expect_rule(aarch64_function(TEXT("\x0e\x10\x9e\2\5\x48\1")), (struct rule){16, -24, RULE_SP, 0});
	expect_rule(aarch64_function(TEXT("\x0e\x20\x9d\4\x9e\1")), ask);
	expect_rule(aarch64_function(TEXT("\x0f\2\x8f\0\x0e\x10")), (struct rule){16, 0, RULE_SP, RULE_RA_IN_LINK});
	expect_rule(function_with(EM_AARCH64, TEXT("\1zR\0\4\x78\x0f\1\3\x0c\x1f\0"), TEXT("")), ask);
	expect_rule(function_with(EM_AARCH64, TEXT("\1zBR\0\4\x78\x1e\1\3\x0c\x1f\0"), TEXT("\x2d")),
		    (struct rule){0, 0, RULE_SP, RULE_RA_IN_LINK | RULE_RA_SIGNED});
	expect_rule(function_with(EM_AARCH64, TEXT("\1zRS\0\4\x78\x1e\1\3"), TEXT("\x0c\x1d\0\x9d\0\x11\x1e\x7f")),
		    (struct rule){.kind = RULE_SIGNAL});
}
END_TEST

START_TEST(every_way_to_advance)
{
	const struct cfi *cfi =
		x86_64_function(TEXT("\x42\x0e\x10\2\x40\x0e\x18\3\0\1\x0e\x20\4\0\2\0\0\x0e\x28\1\0\x08\1\0\x0e\x30"));
	static const uint64_t starts[] = {2, 0x42, 0x142, 0x342, 0x800};

	for (int i = 0; i < 5; i++) {
		ck_assert_int_eq(row_at(cfi, starts[i] - 1).cfa_offset, 8 + 8 * i);
		ck_assert_int_eq(row_at(cfi, starts[i]).cfa_offset, 16 + 8 * i);
	}
}
END_TEST

START_TEST(bad_programs_are_refused)
{
	uint8_t too_deep[CFI_REMEMBERED_MAX + 1];
	const struct text programs[] = {
		TEXT("\x0b"),	    TEXT("\x0e"),
		TEXT("\x0e\x80"),   TEXT("\x3f"),
		TEXT("\x2d"),	    TEXT("\x0f\x09\x77"),
		TEXT("\1\0\1\0\0"), {memset(too_deep, 0x0a, sizeof too_deep), sizeof too_deep},
	};
	struct cfi_row row;

	for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
		ck_assert_int_eq(fuw_cfi_row_at(x86_64_function(programs[i]), FUNCTION_START, &row), CFI_BAD);
}
END_TEST

static void note_offsets(void *context, uint64_t start, uint64_t end, const struct cfi_row *row)
{
	for (uint64_t address = start; address < end; address++)
		((int64_t *)context)[address - FUNCTION_START] = row->cfa_offset;
}

/* Random nestings, against a model that keeps a plain stack. */
START_TEST(remembered_state)
{
	static int64_t visited[FUNCTION_SIZE];
	unsigned seed = 1;

	for (int round = 0; round < 300; round++) {
		uint8_t program[400], stack[CFI_REMEMBERED_MAX], expected[200], offset = 8;
		size_t size = 0, depth = 0, length = 0;

		for (int step = 0; step < 199; step++) {
			const int choice = rand_r(&seed) % 4;

			if (choice == 0 && depth < CFI_REMEMBERED_MAX) {
				program[size++] = 0x0a;
				stack[depth++] = offset;
			} else if (choice == 1 && depth) {
				program[size++] = 0x0b;
				offset = stack[--depth];
			} else if (choice == 2) {
				program[size++] = 0x0e;
				program[size++] = offset = rand_r(&seed) % 128;
			} else {
				program[size++] = 0x41;
				expected[length++] = offset;
			}
		}
		expected[length++] = offset;

		const struct cfi *cfi = x86_64_function((struct text){program, size});
		struct cfi_row remembered[CFI_REMEMBERED_MAX], row;
		struct cfi_function function;

		ck_assert_int_eq(fuw_cfi_function_at(cfi, FUNCTION_START, &function), CFI_OK);
		ck_assert(
			!fuw_cfi_visit_rows(cfi, &function, &(struct cfi_visitor){note_offsets, visited, remembered}));
		for (size_t i = 0; i < length; i++)
			if (fuw_cfi_row_at(cfi, FUNCTION_START + i, &row) || row.cfa_offset != expected[i] ||
			    visited[i] != expected[i])
				ck_abort_msg("round %d, address %zu", round, i);
	}
}
END_TEST

START_TEST(pointer_encodings)
{
	/* The CIE takes 17 bytes, so the FDE's address is at 0x50019. */
	const struct {
		uint8_t encoding;
		struct text start_and_size;
		uint64_t start;
	} cases[] = {
		{0x00, TEXT("\1\2\3\4\5\6\0\0\x10\0\0\0\0\0\0\0"), 0x060504030201},
		{0x01, TEXT("\x80\x02\x10"), 0x100},
		{0x02, TEXT("\0\x90\x10\0"), 0x9000},
		{0x04, TEXT("\0\1\0\0\0\0\0\0\x10\0\0\0\0\0\0\0"), 0x100},
		{0x19, TEXT("\x67\x10"), 0x50000},
		{0x1a, TEXT("\xe7\xfe\x10\0"), 0x4ff00},
		{0x1b, TEXT("\xe7\xff\xff\xff\x10\0\0\0"), 0x50000},
		{0x1c, TEXT("\xe7\xff\xff\xff\xff\xff\xff\xff\x10\0\0\0\0\0\0\0"), 0x50000},
		{0x33, TEXT("\0\1\0\0\x10\0\0\0"), 0x100},
		{0x50, TEXT("paddingA\0\0\0\0\0\0\0\x10\0\0\0\0\0\0\0"), 'A'},
	};
	struct cfi_function function;

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		const uint8_t cie[] = {1, 'z', 'R', 0, 1, 0x78, 16, 1, cases[i].encoding};

		start_frames(&frames, EM_X86_64, (struct text){cie, sizeof cie});
		put_fde_header(&frames, cases[i].start_and_size.size + 1);
		put(&frames, cases[i].start_and_size);
		put(&frames, TEXT("\0"));
		ck_assert_int_eq(fuw_cfi_function_at(&frames.cfi, cases[i].start + 15, &function), CFI_OK);
		ck_assert_uint_eq(function.start, cases[i].start);
		ck_assert_uint_eq(function.end, cases[i].start + 16);
	}
}
END_TEST

START_TEST(personality_lsda_and_long_length)
{
	struct cfi_function function;

	start_frames(&frames, EM_X86_64, TEXT("\3zPLR\0\1\x78\x10\5\x82\x34\x12\x42\2"));

	const size_t fde = frames.cfi.frames.size;

	put(&frames, TEXT("\xff\xff\xff\xff\x0b\0\0\0\0\0\0\0"));
	put_word(&frames, frames.cfi.frames.size);
	put(&frames, TEXT("\0\x20\x10\0\2\x40\0"));
	ck_assert_int_eq(fuw_cfi_function_at(&frames.cfi, 0x2000, &function), CFI_OK);
	ck_assert(function.personality == 0x1234 && function.personality_is_indirect);
	ck_assert(function.lsda == 0x2040 && !function.lsda_is_indirect);
	ck_assert_uint_eq(function.fde_address, FRAMES_ADDRESS + fde);
}
END_TEST

/* Every count up to where the search takes three rounds, with the FDEs out of order and gaps between them. */
START_TEST(built_index)
{
	static struct cfi_index_entry entries[600];
	struct cfi_function function;

	for (uint32_t count = 1; count < 600; count += 1 + count / 70 * 13) {
		start_frames(&frames, EM_X86_64, X86_64_CIE);
		put_fde(&frames, FUNCTION_START, 0, TEXT(""));
		for (uint32_t i = 0; i < count; i++)
			put_fde(&frames, FUNCTION_START + i * 601 % count * 4, 3, TEXT(""));
		ck_assert(fuw_cfi_build_index(&frames.cfi, entries, count - 1) == count && !frames.cfi.index);
		ck_assert(fuw_cfi_build_index(&frames.cfi, entries, count) == count && frames.cfi.index);
		for (uint64_t address = FUNCTION_START - 2; address < FUNCTION_START + count * 4 + 6; address++) {
			const bool is_covered = address - FUNCTION_START < count * 4 && address % 4 != 3;
			const enum cfi_status status = fuw_cfi_function_at(&frames.cfi, address, &function);

			if (is_covered ? status != CFI_OK || function.start != address / 4 * 4 : status != CFI_NO_FDE)
				ck_abort_msg("%u FDEs, address %#lx", count, address);
		}
	}
}
END_TEST

START_TEST(header)
{
	/* At 0x40000, with two entries for one address: the function, and then an empty one. */
	int32_t words[] = {0x3b031b01, 0xfffc, 2, -0x30000, 0x10016, -0x30000, 0x10027};
	const struct section header = {(const uint8_t *)words, sizeof words, 0x40000};
	struct cfi other = {0};

	start_frames(&frames, EM_X86_64, X86_64_CIE);
	put_fde(&frames, FUNCTION_START, 4, TEXT(""));
	put_fde(&frames, FUNCTION_START, 0, TEXT(""));
	ck_assert_uint_eq(fuw_cfi_read_header(&frames.cfi, header), FRAMES_ADDRESS);
	ck_assert_uint_eq(frames.cfi.index_count, 2);
	ck_assert_int_eq(row_at(&frames.cfi, 3).cfa_offset, 8);
	words[2] = 3;
	ck_assert(fuw_cfi_read_header(&other, header) == FRAMES_ADDRESS && !other.index);
	words[0] = (int32_t)0xffff1b01;
	ck_assert(fuw_cfi_read_header(&other, header) == FRAMES_ADDRESS && !other.index);
	words[0]++;
	ck_assert_uint_eq(fuw_cfi_read_header(&other, header), 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("cfi");
	TCase *all = tcase_create("rows");

	tcase_add_test(all, x86_64_rules);
	tcase_add_test(all, aarch64_rules);
	tcase_add_test(all, every_way_to_advance);
	tcase_add_test(all, bad_programs_are_refused);
	tcase_add_test(all, remembered_state);
	tcase_add_test(all, pointer_encodings);
	tcase_add_test(all, personality_lsda_and_long_length);
	tcase_add_test(all, built_index);
	tcase_add_test(all, header);
	suite_add_tcase(suite, all);
	return suite;
}
