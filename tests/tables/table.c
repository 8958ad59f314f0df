/* The table format: what is written is what is looked up, and what is damaged is refused. */
#include "core/table/format.h"
#include "tables/compile/encode.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static const struct table_label label = {.identity = {3, true, {1, 2, 3}}, .elf_machine = EM_X86_64};

static struct rows random_rows(unsigned seed)
{
	const int count = 1 + rand_r(&seed) % 3000, rule_count = 1 << rand_r(&seed) % 13;
	const int longest_bits = 1 + rand_r(&seed) % 20, unit = 1 << rand_r(&seed) % 3;
	uint64_t address = 1 + ((uint64_t)rand_r(&seed) << rand_r(&seed) % 30);
	struct rows rows = {0};

	for (int i = 0; i < count; i++) {
		const int number = rand_r(&seed) % rule_count, bits = rand_r(&seed) % (longest_bits + 1);

		rows_add(&rows, address, number == 5 ? (struct rule){0} : (struct rule){8 * number, 0, RULE_SP, 0});
		address += (uint64_t)unit * (1 + rand_r(&seed) % (1 << bits));
	}
	rows_add(&rows, address, (struct rule){0});
	return rows;
}

static struct compiled_table encoded(const struct rows *rows, struct table *table)
{
	struct compiled_table compiled;

	ck_assert(encode_table(rows, &label, &compiled));
	ck_assert_int_eq(fuw_table_open(table, compiled.data, compiled.size), TABLE_OK);
	ck_assert(fuw_table_checksum_holds(table) && fuw_table_is_for(table, &label.identity));
	return compiled;
}

static void expect_rows(const struct table *table, const struct rows *rows, uint64_t shift)
{
	for (size_t i = 0; i < rows->count; i++) {
		const uint64_t start = rows->items[i].start + shift;

		if (!rules_equal(fuw_table_lookup(table, start), rows->items[i].rule) ||
		    !rules_equal(fuw_table_lookup(table, start - 1), i ? rows->items[i - 1].rule : (struct rule){0}))
			ck_abort_msg("row %zu", i);
	}
}

START_TEST(random_rows_come_back)
{
	for (unsigned seed = 0; seed < 150; seed++) {
		struct rows rows = random_rows(seed), back;
		struct table table;
		struct compiled_table compiled = encoded(&rows, &table);

		expect_rows(&table, &rows, 0);
		rows_of_table(&table, &back);
		ck_assert_uint_eq(back.count, rows.count);
		ck_assert(memcmp(back.items, rows.items, rows.count * sizeof *rows.items) == 0);
		free(compiled.data);
		rows_free(&back);
		rows_free(&rows);
	}
}
END_TEST

START_TEST(limits)
{
	struct rows rows = {0};
	struct table table;
	struct compiled_table compiled = encoded(&rows, &table);

	ck_assert_int_eq(fuw_table_lookup(&table, 0).kind, RULE_NONE);
	free(compiled.data);
	rows_add(&rows, 16, (struct rule){8, 0, RULE_SP, 0});
	rows_add(&rows, 16ULL + UINT32_MAX, (struct rule){0});
	compiled = encoded(&rows, &table);
	expect_rows(&table, &rows, 0);
	free(compiled.data);
	rows.items[1].start++;
	ck_assert(!encode_table(&rows, &label, &compiled));
	rows_free(&rows);
}
END_TEST

START_TEST(every_cut_and_every_changed_byte_is_noticed)
{
	struct rows rows = {0};
	struct table table;

	for (int32_t i = 0; i <= 100; i++)
		rows_add(&rows, 4096 + 7 * i, i < 100 ? (struct rule){i % 9, 0, RULE_SP, 0} : (struct rule){0});

	const struct compiled_table compiled = encoded(&rows, &table);

	for (size_t i = 0; i < compiled.size; i++) {
		ck_assert_int_eq(fuw_table_open(&table, compiled.data, i), TABLE_CUT_SHORT);
		compiled.data[i] ^= 1;
		ck_assert(fuw_table_open(&table, compiled.data, compiled.size) || !fuw_table_checksum_holds(&table));
		compiled.data[i] ^= 1;
	}
	compiled.data[offsetof(struct table_header, version)]++;
	ck_assert_int_eq(fuw_table_open(&table, compiled.data, compiled.size), TABLE_NEWER);
	compiled.data[0]++;
	ck_assert_int_eq(fuw_table_open(&table, compiled.data, compiled.size), TABLE_NOT_A_TABLE);
	free(compiled.data);
	rows_free(&rows);
}
END_TEST

START_TEST(identity_is_exact)
{
	struct rows rows = random_rows(7);
	struct table table;
	const struct compiled_table compiled = encoded(&rows, &table);

	ck_assert(!fuw_table_is_for(&table, &(struct identity){3, true, {1, 2, 4}}));
	ck_assert(!fuw_table_is_for(&table, &(struct identity){2, true, {1, 2}}));
	ck_assert(!fuw_table_is_for(&table, &(struct identity){3, false, {1, 2, 3}}));
	free(compiled.data);
	rows_free(&rows);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("table");
	TCase *all = tcase_create("format");

	tcase_add_test(all, random_rows_come_back);
	tcase_add_test(all, limits);
	tcase_add_test(all, every_cut_and_every_changed_byte_is_noticed);
	tcase_add_test(all, identity_is_exact);
	suite_add_tcase(suite, all);
	return suite;
}
