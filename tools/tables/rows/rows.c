#include "tables/rows/rows.h"

#include "common/memory.h"
#include "core/table/format.h"

#include <stdlib.h>

void rows_add(struct rows *rows, uint64_t start, struct rule rule)
{
	if (rows->count && rows->items[rows->count - 1].start == start)
		rows->count--;
	if (rules_equal(rule, rows->count ? rows->items[rows->count - 1].rule : (struct rule){0}))
		return;
	rows->items = reserve(rows->items, &rows->capacity, rows->count + 1, sizeof *rows->items);
	rows->items[rows->count++] = (struct row){start, rule};
}

void rows_of_table(const struct table *table, struct rows *rows)
{
	const uint64_t page_size = (uint64_t)1 << table->page_shift;

	*rows = (struct rows){0};
	for (uint64_t first = 0; first < table->span; first += page_size) {
		const uint64_t end = first + page_size < table->span ? first + page_size : table->span;
		struct page page = table_page(table, first >> table->page_shift);

		if (!page_has_row(&page))
			rows_add(rows, table->base + first, (struct rule){0});
		for (uint64_t offset = first; offset < end && page_has_row(&page);) {
			const struct page_row row = next_row(&page);

			rows_add(rows, table->base + offset, table_rule(table, row.rule));
			offset += (uint64_t)row.length << table->unit_shift;
		}
	}
	rows_add(rows, table->base + table->span, (struct rule){0});
}

size_t rows_up_to(const struct rows *rows, uint64_t address)
{
	size_t low = 0, high = rows->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (rows->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void rows_free(struct rows *rows)
{
	free(rows->items);
	*rows = (struct rows){0};
}
