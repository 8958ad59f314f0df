/* Applying rows and expressions to registers, over an array as the stack. */
#include "tests/support/unit.h"
#include "tests/tables/frames.h"

enum { STACK = 0x7000, STACK_WORDS = 32, RBX = 3, RBP = 6, RSP = 7 };

/* Word n holds 0x1100 + n. */
static bool read_word(void *reader, uint64_t address, uint64_t *word)
{
	(void)reader;
	*word = 0x1100 + (address - STACK) / 8;
	return address - STACK < 8 * STACK_WORDS && address % 8 == 0;
}

static enum cfi_status unwind(const struct cfi *cfi, struct registers *registers)
{
	struct cfi_row row;

	ck_assert_int_eq(fuw_cfi_row_at(cfi, FUNCTION_START, &row), CFI_OK);
	return fuw_cfi_unwind(cfi, &row, &(struct memory){read_word, NULL}, registers);
}

static struct registers x86_64_frame(void)
{
	return (struct registers){.pc = FUNCTION_START,
				  .value = {[RBX] = 33, [RBP] = 66, [RSP] = STACK},
				  .known = 1 << RBX | 1 << RBP | 1 << RSP};
}

/* As the value of the return address, so the CFA is on the stack at the start. */
static enum cfi_status evaluate(struct text expression, uint64_t *value)
{
	uint8_t program[128] = {0x16, 0x10, (uint8_t)expression.size};
	struct registers registers = x86_64_frame();

	memcpy(program + 3, expression.data, expression.size);

	const enum cfi_status status = unwind(x86_64_function((struct text){program, expression.size + 3}), &registers);

	*value = registers.pc;
	return status;
}

START_TEST(expression_values)
{
	const struct {
		struct text expression;
		int64_t value;
	} cases[] = {
		{TEXT("\x96"), STACK + 8},
		{TEXT("\x08\xff\x09\xff\x22"), 254},
		{TEXT("\x0a\0\x80\x0b\0\x80\x1c"), 0x10000},
		{TEXT("\x0c\0\0\0\x80\x0d\0\0\0\x80\x27"), -0x100000000},
		{TEXT("\x10\x80\1\x11\x7e\x1e"), -256},
		{TEXT("\x11\x79\x32\x1b"), -3},
		{TEXT("\x0e\0\0\0\0\0\0\0\x80\x11\x7f\x1b"), INT64_MIN},
		{TEXT("\x37\x34\x1d"), 3},
		{TEXT("\x35\x1f\x19\x20"), ~5},
		{TEXT("\x3c\x3a\x1a\x31\x21"), 9},
		{TEXT("\x31\x34\x24\x32\x25"), 4},
		{TEXT("\x31\x08\x40\x24"), 0},
		{TEXT("\x11\x70\x32\x26"), -4},
		{TEXT("\x11\x7f\x30\x2d"), 1},
		{TEXT("\x31\x31\x2c\x31\x31\x2b\x2e\x31\x29\x31\x2a"), 1},
		{TEXT("\x31\x32\x16\x1c"), 1},
		{TEXT("\x31\x32\x34\x17\x1c\x1e"), -4}, /* 4 * (1 - 2) */
		{TEXT("\x35\x36\x14\x15\1\x13"), 5},
		{TEXT("\x30\x35\x16\x23\3\x16\x31\x1c\x12\x28\xf6\xff\x13"), 15}, /* a loop that adds 3 five times */
		{TEXT("\x31\x2f\1\0\x32"), 1},
		{TEXT("\x77\x10\6"), 0x1102},
		{TEXT("\x77\xf9\1\x94\1"), 0x11}, /* a byte of the last readable word */
		{TEXT("\x53\x90\6\x22\x92\3\x7f\x22"), 131},
		{TEXT("\x80\2"), FUNCTION_START + 2},
	};
	uint64_t value;

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		ck_assert_msg(evaluate(cases[i].expression, &value) == CFI_OK, "case %zu", i);
		ck_assert_int_eq((int64_t)value, cases[i].value);
	}
}
END_TEST

START_TEST(expression_failures)
{
	const struct {
		struct text expression;
		enum cfi_status status;
	} cases[] = {
		{TEXT("\x13"), CFI_BAD},	  {TEXT("\x22"), CFI_BAD},
		{TEXT("\x30\x1b"), CFI_BAD},	  {TEXT("\x30\x1d"), CFI_BAD},
		{TEXT("\x2f\xfd\xff"), CFI_BAD},  {TEXT("\x30\x2f\xfc\xff"), CFI_BAD},
		{TEXT("\x2f\xf0\xff"), CFI_BAD},  {TEXT("\x2f\1\0"), CFI_BAD},
		{TEXT("\x15\1"), CFI_BAD},	  {TEXT("\x0c\1"), CFI_BAD},
		{TEXT("\x94\x09"), CFI_BAD},	  {TEXT("\x30\x9c"), CFI_BAD},
		{TEXT("\x30\6"), CFI_UNREADABLE}, {TEXT("\x70\0"), CFI_NEEDS_REGISTER},
	};
	uint64_t value;

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		ck_assert_msg(evaluate(cases[i].expression, &value) == cases[i].status, "case %zu", i);
		ck_assert_uint_eq(value, FUNCTION_START);
	}
}
END_TEST

START_TEST(registers_are_recovered_together)
{
	struct registers registers = x86_64_frame();

	/* rbx and rbp swap, r12 is saved, r13 is saved out of reach, r14 is CFA - 8. */
	ck_assert_int_eq(unwind(x86_64_function(TEXT("\x0e\x20\x09\3\6\x09\6\3\x8c\3\x8d\x40\x14\x0e\1")), &registers),
			 0);
	ck_assert(registers.pc == 0x1103 && registers.value[RSP] == STACK + 32);
	ck_assert(registers.value[RBX] == 66 && registers.value[RBP] == 33);
	ck_assert(registers.value[12] == 0x1101 && registers.value[14] == STACK + 24);
	ck_assert_uint_eq(registers.known, 1 << RBX | 1 << RBP | 1 << RSP | 1 << 12 | 1 << 14);
}
END_TEST

START_TEST(failures_change_nothing)
{
	const struct registers before = x86_64_frame();
	struct registers registers = before;

	ck_assert_int_eq(unwind(x86_64_function(TEXT("\x83\1\7\x10")), &registers), CFI_OUTERMOST);
	ck_assert_int_eq(unwind(x86_64_function(TEXT("\x0e\x80\x10")), &registers), CFI_UNREADABLE);
	ck_assert_int_eq(unwind(x86_64_function(TEXT("\x09\x10\5")), &registers), CFI_NEEDS_REGISTER);
	ck_assert_int_eq(unwind(x86_64_function(TEXT("\x0d\x0a")), &registers), CFI_NEEDS_REGISTER);
	ck_assert_int_eq(unwind(x86_64_function(TEXT("\x08\x10")), &registers), CFI_BAD);
	ck_assert_mem_eq(&registers, &before, sizeof before);
}
END_TEST

START_TEST(aarch64_frames)
{
	const struct registers start = {.value = {[15] = 0x1515, [30] = 0x3030, [31] = STACK}, .known = 0xc0008000};
	/* CFA = sp + 16 + 8 * VG */
	const struct text scalable = TEXT("\x0f\x08\x8f\x10\x92\x2e\0\x38\x1e\x22\x9e\1");
	struct registers registers = start;

	ck_assert_int_eq(unwind(aarch64_function(TEXT("")), &registers), CFI_OK);
	ck_assert(registers.pc == 0x3030 && registers.value[31] == STACK);
	ck_assert_int_eq(unwind(aarch64_function(TEXT("")), &registers), CFI_NEEDS_REGISTER);

	registers = start;
	ck_assert_int_eq(
		unwind(function_with(EM_AARCH64, TEXT("\1zR\0\4\x78\x0f\1\3\x0c\x1f\0"), TEXT("")), &registers), 0);
	ck_assert_uint_eq(registers.pc, 0x1515);

	registers = start;
	ck_assert_int_eq(unwind(aarch64_function(scalable), &registers), CFI_NEEDS_REGISTER);
	registers.vector_granules = 4;
	ck_assert_int_eq(unwind(aarch64_function(scalable), &registers), CFI_OK);
	ck_assert(registers.pc == 0x1105 && registers.value[31] == STACK + 48);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("unwind");
	TCase *all = tcase_create("registers");

	tcase_add_test(all, expression_values);
	tcase_add_test(all, expression_failures);
	tcase_add_test(all, registers_are_recovered_together);
	tcase_add_test(all, failures_change_nothing);
	tcase_add_test(all, aarch64_frames);
	suite_add_tcase(suite, all);
	return suite;
}
