/* The table reader, on any bytes and without the checksum, as an embedded table is used. */
#include "core/table/format.h"
#include "tables/rows/rows.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct table table;
	struct rows rows;

	if (fuw_table_open(&table, data, size) != TABLE_OK)
		return 0;
	fuw_table_checksum_holds(&table);
	fuw_table_is_for(&table, &(struct identity){.size = table_header(&table)->identity_size});
	rows_of_table(&table, &rows);
	/* What dump and verify read is what a capture looks up. */
	for (size_t i = 0; i < rows.count; i++)
		if (!rules_equal(fuw_table_lookup(&table, rows.items[i].start), rows.items[i].rule) ||
		    !rules_equal(fuw_table_lookup(&table, rows.items[i].start - 1),
				 i ? rows.items[i - 1].rule : (struct rule){0}))
			abort();
	rows_free(&rows);
	return 0;
}
