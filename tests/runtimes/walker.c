/* The walker over an array as memory, with a rule for each address: what no real program does on demand. */
#include "core/walk/walk.h"
#include "tests/support/unit.h"

enum { MEMORY = 0x10000, WORDS = 512, CODE = 0x900000, MAX = 32, RBX = 3, RBP = 6, RSP = 7 };

/* Each function is 16 bytes long, and ends in a call. */
enum function { FIRST, PLAIN, SWITCH, BY_DEPTH, NO_RULE, BY_RBX, SAVES_FAR, BARE_SWITCH, FUNCTIONS };

static const struct rule rules[FUNCTIONS] = {
	[FIRST] = {.kind = RULE_END},
	[PLAIN] = {16, -16, RULE_SP, RULE_SAVES_FP},
	[SWITCH] = {32, 0, RULE_SWITCH, RULE_SAVES_FP},
	[BY_DEPTH] = {0, 8, RULE_SWITCH_BY_DEPTH, 0},
	[BY_RBX] = {8, 0, RULE_REGISTER + RBX, RULE_DERIVED},
	[SAVES_FAR] = {8, 800, RULE_SP, RULE_SAVES_FP},
	[BARE_SWITCH] = {.kind = RULE_SWITCH},
};

static uint64_t memory[WORDS], copy_end;
static struct walk walk;
static struct registers origin;
static void *pcs[MAX];
static int rewinds;
static bool code_is_readable;

static uint64_t in(enum function function)
{
	return CODE + 16 * (uint64_t)function + 16;
}

static uint64_t at(size_t word)
{
	return MEMORY + 8 * word;
}

static bool read_word(struct walk *self, uint64_t address, uint64_t *word, enum read_purpose purpose)
{
	if (purpose == READ_CODE) {
		/* mov %rsp, %rbp, and then call *%rax */
		*word = address % 16 ? UINT64_C(0xd0ff909090909090) : UINT64_C(0x9090909090e58948);
		return code_is_readable && address - CODE < 16 * FUNCTIONS;
	}

	const bool is_cut = copy_end && address >= copy_end;

	self->stack_is_cut |= is_cut;
	if (address - MEMORY >= sizeof memory || is_cut)
		return false;
	*word = memory[(address - MEMORY) / 8];
	return true;
}

/* With no data, any read that passes the hook by would crash. */
static bool find_code(struct walk *self, uint64_t address, struct code *code)
{
	(void)self;
	code->text = (struct section){NULL, 16 * FUNCTIONS, CODE};
	return address - CODE < code->text.size;
}

static struct rule rule_for(struct walk *self)
{
	const struct rule found = fuw_walk_find_rule(self);

	return found.kind == RULE_NONE ? rules[(walk_lookup_address(self) - CODE) / 16] : found;
}

static void rewind_walk(struct walk *self)
{
	self->registers = origin;
	self->registers.known |= 1 << RBX;
	rewinds++;
}

static void begin(enum function function, size_t sp, size_t fp)
{
	static const struct space space = {
		.read_word = read_word, .find_code = find_code, .rule_for = rule_for, .rewind = rewind_walk};

	walk_init(&walk, &machine_x86_64, &space);
	walk.pcs = pcs;
	walk.max = MAX;
	origin = (struct registers){.pc = in(function),
				    .value = {[RSP] = at(sp), [RBP] = at(fp), [RBX] = at(40)},
				    .known = 1 << RSP | 1 << RBP};
	walk.registers = origin;
}

static void clear(void)
{
	for (size_t i = 0; i < WORDS; i++)
		memory[i] = 0;
	copy_end = 0;
	rewinds = 0;
	code_is_readable = true;
}

static void put_record(size_t word, size_t fp, enum function caller)
{
	memory[word] = at(fp);
	memory[word + 1] = in(caller);
}

static void expect(enum fuw_stop stop, size_t count, enum function last)
{
	ck_assert_int_eq(fuw_walk(&walk), stop);
	ck_assert_uint_eq(walk.count, count);
	ck_assert_uint_eq((uintptr_t)pcs[count - 1], in(last));
}

START_TEST(retries_once_with_all_registers)
{
	memory[40] = in(FIRST);
	begin(BY_RBX, 0, 0);
	walk.skip = 1;
	expect(FUW_STOP_COMPLETE, 1, FIRST);
	ck_assert_int_eq(rewinds, 1);

	/* No rule restores rbx here, so the second try fails too. */
	put_record(0, 0, BY_RBX);
	begin(PLAIN, 0, 0);
	expect(FUW_STOP_BAD_RULE, 2, BY_RBX);
	ck_assert_int_eq(rewinds, 2);
}
END_TEST

START_TEST(believes_rules_for_code_that_cannot_be_read)
{
	code_is_readable = false;
	put_record(0, 0, PLAIN);
	put_record(2, 0, FIRST);
	begin(PLAIN, 0, 0);
	expect(FUW_STOP_COMPLETE, 3, FIRST);
}
END_TEST

START_TEST(crosses_to_a_lower_stack)
{
	put_record(10, 0, PLAIN);
	put_record(12, 0, FIRST);
	begin(SWITCH, 300, 10);
	expect(FUW_STOP_COMPLETE, 3, FIRST);

	/* The stack's top is at word 20, and its sp 9 words below that. */
	memory[301] = 72;
	memory[302] = at(400);
	memory[401] = at(20);
	begin(BY_DEPTH, 300, 0);
	expect(FUW_STOP_COMPLETE, 3, FIRST);
}
END_TEST

START_TEST(stays_on_its_stack_when_the_other_is_not_proven)
{
	put_record(10, 0, PLAIN);
	begin(SWITCH, 300, 10);
	expect(FUW_STOP_NO_RULE, 1, SWITCH);

	put_record(302, 0, FIRST);
	begin(SWITCH, 300, 10);
	expect(FUW_STOP_COMPLETE, 2, FIRST);
}
END_TEST

START_TEST(takes_back_a_cycle_of_switches)
{
	put_record(100, 200, SWITCH);
	put_record(200, 100, SWITCH);
	for (size_t max = 2; max <= MAX; max++) {
		begin(SWITCH, 300, 100);
		walk.max = max;
		expect(FUW_STOP_NO_RULE, 1, SWITCH);
	}
}
END_TEST

START_TEST(keeps_frames_where_a_copy_ends)
{
	put_record(4, 8, NO_RULE);
	put_record(8, 0, PLAIN);
	begin(NO_RULE, 0, 4);
	expect(FUW_STOP_NO_RULE, 1, NO_RULE);

	copy_end = at(10);
	begin(NO_RULE, 0, 4);
	expect(FUW_STOP_UNREADABLE, 3, PLAIN);
}
END_TEST

START_TEST(is_not_excused_by_an_earlier_cut)
{
	/* A saved frame pointer lies beyond the copy, but rubbish is what ends the walk. */
	put_record(4, 8, SAVES_FAR);
	memory[6] = in(PLAIN);
	memory[8] = 0x1234;
	copy_end = at(20);
	begin(NO_RULE, 0, 4);
	expect(FUW_STOP_NO_RULE, 1, NO_RULE);
}
END_TEST

START_TEST(omits_no_caller_when_told_not_to)
{
	put_record(10, 0, FIRST);
	begin(BARE_SWITCH, 300, 10);
	expect(FUW_STOP_COMPLETE, 2, FIRST);

	begin(BARE_SWITCH, 300, 10);
	walk.no_fallback = true;
	expect(FUW_STOP_NO_RULE, 1, BARE_SWITCH);

	begin(SWITCH, 300, 10);
	walk.no_fallback = true;
	expect(FUW_STOP_COMPLETE, 2, FIRST);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("walker");
	TCase *all = tcase_create("made-up stacks");

	tcase_add_checked_fixture(all, clear, NULL);
	tcase_add_test(all, retries_once_with_all_registers);
	tcase_add_test(all, believes_rules_for_code_that_cannot_be_read);
	tcase_add_test(all, crosses_to_a_lower_stack);
	tcase_add_test(all, stays_on_its_stack_when_the_other_is_not_proven);
	tcase_add_test(all, takes_back_a_cycle_of_switches);
	tcase_add_test(all, keeps_frames_where_a_copy_ends);
	tcase_add_test(all, is_not_excused_by_an_earlier_cut);
	tcase_add_test(all, omits_no_caller_when_told_not_to);
	suite_add_tcase(suite, all);
	return suite;
}
