/* falsify TABLE ADDRESS HOW: prints the table with one fault at that address, under a valid checksum. */
#include "core/table/format.h"
#include "tables/compile/encode.h"
#include "tables/compile/stored.h"

#include <stdio.h>
#include <stdlib.h>

static struct rule falsified(struct rule rule, const char *how)
{
	if (strcmp(how, "cfa") == 0)
		rule.cfa_offset += 8;
	else if (strcmp(how, "saved") == 0)
		rule.saved_offset += 8;
	else if (strncmp(how, "kind=", 5) == 0)
		rule = (struct rule){.kind = (uint8_t)strtoul(how + 5, NULL, 0)};
	else
		rule.flags ^= (uint8_t)strtoul(how + strlen("flag="), NULL, 0);
	return rule;
}

int main(int argc, char **argv)
{
	static struct stored_table stored;
	static struct rows rows, changed;
	static struct compiled_table compiled;

	if (argc != 4 || !stored_read(&stored, argv[1], false))
		return EXIT_FAILURE;

	const uint64_t address = strtoull(argv[2], NULL, 16);
	const struct rule rule = fuw_table_lookup(&stored.table, address);
	const struct table_label label = {
		identity_of_table(&stored.table), 0, stored.table.elf_machine,
		table_header(&stored.table)->flags & (TABLE_HAS_DEBUG_FRAME | TABLE_HAS_GO_ROWS), 0};

	rows_of_table(&stored.table, &rows);

	const size_t before = rows_up_to(&rows, address);

	for (size_t i = 0; i < before; i++)
		rows_add(&changed, rows.items[i].start, rows.items[i].rule);
	rows_add(&changed, address, falsified(rule, argv[3]));
	rows_add(&changed, address + 1, rule);
	for (size_t i = before; i < rows.count; i++)
		rows_add(&changed, rows.items[i].start, rows.items[i].rule);
	return encode_table(&changed, &label, &compiled) && fwrite(compiled.data, compiled.size, 1, stdout)
		       ? EXIT_SUCCESS
		       : EXIT_FAILURE;
}
