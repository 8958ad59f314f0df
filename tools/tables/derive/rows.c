#include "tables/derive/rows.h"

#include "common/memory.h"

enum { PLT_ENTRY_SIZE = 16 };

static bool is_plain_row(const struct derived_row *row, int32_t height)
{
	return rules_equal(row->rule, (struct rule){height, 0, RULE_SP, RULE_DERIVED});
}

/* If the last two rows are one entry of a PLT, takes them away and gives the row that says the same. */
static bool take_plt_entry(struct derivation *derivation, struct derived_row *entry)
{
	if (derivation->row_count < 2)
		return false;

	const struct derived_row *first = &derivation->rows[derivation->row_count - 2], *second = first + 1;

	if (first->start % PLT_ENTRY_SIZE || first->end != second->start ||
	    second->end - first->start != PLT_ENTRY_SIZE || !is_plain_row(first, 8) || !is_plain_row(second, 16))
		return false;
	*entry = (struct derived_row){
		first->start, second->end, {8, (int16_t)(first->end - first->start), RULE_PLT, RULE_DERIVED}};
	derivation->row_count -= 2;
	return true;
}

static void append(struct row_writer *writer, struct derived_row row)
{
	struct derivation *derivation = writer->derivation;
	struct derived_row *last = derivation->row_count ? &derivation->rows[derivation->row_count - 1] : NULL;

	if (last && last->end == row.start && rules_equal(last->rule, row.rule)) {
		last->end = row.end;
		return;
	}
	derivation->rows = reserve(derivation->rows, &writer->capacity, derivation->row_count + 1, sizeof row);
	derivation->rows[derivation->row_count++] = row;
}

void add_derived_row(struct row_writer *writer, uint64_t start, uint64_t end, struct rule rule)
{
	struct derived_row entry;

	if (rule.kind == RULE_NONE)
		writer->derivation->unknown_bytes += end - start;
	else
		writer->derivation->derived_bytes += end - start;
	append(writer, (struct derived_row){start, end, rule});
	if (take_plt_entry(writer->derivation, &entry))
		append(writer, entry);
}

/* Padding that no known path reaches takes the rule of the code after it: if it ever runs, it runs into that. */
static void add_rows_of_gap(struct row_writer *writer, const struct code_map *map, const struct gap *gap)
{
	const size_t size = gap->code.size;

	for (size_t at = 0; at < size;) {
		const size_t start = at;
		size_t end = at;

		while (end < size && !gap->cells[end].shape)
			end++;
		if (padding_length((struct section){gap->code.data + at, end - at, gap->code.address + at}) <
		    end - at) {
			add_derived_row(writer, gap->code.address + start, gap->code.address + end, (struct rule){0});
			at = end;
			continue;
		}
		if (end == size)
			return;

		const uint16_t shape = gap->cells[end].shape;

		for (at = end; at < size && gap->cells[at].shape == shape;)
			at++;
		add_derived_row(writer, gap->code.address + start, gap->code.address + at, map->shapes[shape].rule);
	}
}

void add_rows_of_map(struct row_writer *writer, const struct code_map *map)
{
	for (size_t i = 0; i < map->gap_count; i++)
		add_rows_of_gap(writer, map, &map->gaps[i]);
}
