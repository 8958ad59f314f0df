#include "symbols/lines.h"

#include "symbols/shortage.h"

#include FUW_DWARF_H
#include <stdio.h>
#include <stdlib.h>

struct line_header {
	const struct line_input *input;
	const uint8_t *argument_counts; /* of the standard opcodes, from 1 */
	uint16_t version;
	uint8_t offset_size, instruction_size, line_range, opcode_base;
	int8_t line_base;
};

static const struct line_row first_row = {.file = 1, .line = 1};

static bool add_name(struct line_names *names, const char *name, uint64_t folder)
{
	struct line_name *items = fuw_array_grow(names->items, &names->capacity, names->count, sizeof *items);

	if (!items)
		return false;
	names->items = items;
	items[names->count++] = (struct line_name){.name = name, .folder = folder};
	return true;
}

/* Before DWARF 5, folder 0 is the build folder, and there is no file 0. */
static bool read_old_names(struct line_table *table, struct cursor *cursor, const struct line_input *input)
{
	bool ok = add_name(&table->folders, input->build_folder, 0) && add_name(&table->files, NULL, 0);

	for (const char *name; ok && *(name = cursor_string(cursor));)
		ok = add_name(&table->folders, name, 0);
	for (const char *name; ok && *(name = cursor_string(cursor));) {
		ok = add_name(&table->files, name, cursor_uleb(cursor));
		cursor_uleb(cursor); /* its time */
		cursor_uleb(cursor); /* its size */
	}
	return ok;
}

/* Gives a number, or stores a string. */
static uint64_t read_field(struct cursor *cursor, uint64_t form, const struct line_header *header, const char **text)
{
	switch (form) {
	case DW_FORM_string:
		*text = cursor_string(cursor);
		return 0;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		*text = fuw_string_at(form == DW_FORM_strp ? header->input->strings : header->input->line_strings,
				      cursor_word(cursor, header->offset_size));
		return *text ? 0 : cursor_fail(cursor);
	case DW_FORM_udata:
		return cursor_uleb(cursor);
	case DW_FORM_data1:
		return cursor_byte(cursor);
	case DW_FORM_data2:
		return cursor_unsigned(cursor, 2);
	case DW_FORM_data4:
		return cursor_unsigned(cursor, 4);
	case DW_FORM_data8:
		return cursor_unsigned(cursor, 8);
	case DW_FORM_data16:
		cursor_take(cursor, 16);
		return 0;
	case DW_FORM_block:
		cursor_block(cursor);
		return 0;
	default:
		return cursor_fail(cursor);
	}
}

static bool read_names(struct line_names *names, struct cursor *cursor, const struct line_header *header)
{
	const uint8_t field_count = cursor_byte(cursor);
	const struct cursor layout = *cursor;

	for (unsigned i = 0; i < 2U * field_count; i++)
		cursor_uleb(cursor);
	for (uint64_t count = cursor_uleb(cursor); count; count--) {
		struct cursor fields = layout;
		const char *name = NULL;
		uint64_t folder = 0;

		for (unsigned i = 0; i < field_count; i++) {
			const char *text = NULL;
			const uint64_t meaning = cursor_uleb(&fields);
			const uint64_t number = read_field(cursor, cursor_uleb(&fields), header, &text);

			if (meaning == DW_LNCT_path)
				name = text;
			else if (meaning == DW_LNCT_directory_index)
				folder = number;
		}
		if (!name || cursor->failed || !add_name(names, name, folder))
			return false;
	}
	return true;
}

/* Leaves the cursor on the program. */
static bool read_header(struct line_table *table, struct cursor *unit, struct line_header *header)
{
	header->version = (uint16_t)cursor_unsigned(unit, 2);
	if (header->version >= 5)
		cursor_take(unit, 2); /* the sizes of an address and of a segment */

	struct cursor cursor = cursor_take(unit, cursor_word(unit, header->offset_size));

	header->instruction_size = cursor_byte(&cursor);
	cursor_take(&cursor, header->version >= 4 ? 2 : 1); /* operations in an instruction, and is_stmt */
	header->line_base = (int8_t)cursor_byte(&cursor);
	header->line_range = cursor_byte(&cursor);
	header->opcode_base = cursor_byte(&cursor);
	if (header->version < 2 || header->version > 5 || !header->line_range || !header->opcode_base)
		return false;
	header->argument_counts = cursor_take(&cursor, header->opcode_base - 1U).at;
	if (header->version < 5)
		return read_old_names(table, &cursor, header->input) && !cursor.failed;
	return read_names(&table->folders, &cursor, header) && read_names(&table->files, &cursor, header) &&
	       !cursor.failed;
}

/* Of the rows at one address, the last one counts. */
static bool add_row(struct line_table *table, size_t sequence, const struct line_row *row)
{
	if (table->row_count > sequence && table->rows[table->row_count - 1].address == row->address)
		table->row_count--;

	struct line_row *rows = fuw_array_grow(table->rows, &table->row_capacity, table->row_count, sizeof *rows);

	if (!rows)
		return false;
	table->rows = rows;
	rows[table->row_count++] = *row;
	return table->row_count < UINT32_MAX;
}

static bool end_sequence(struct line_table *table, size_t sequence, uint64_t end, uint64_t first_code)
{
	if (table->row_count == sequence || table->rows[sequence].address < first_code) {
		table->row_count = sequence;
		return true;
	}
	table->rows[sequence].rows_left = (uint32_t)(table->row_count - sequence);
	return fuw_range_add(&table->sequences, table->rows[sequence].address, end, sequence);
}

static void run_standard(uint8_t opcode, struct cursor *program, const struct line_header *header, struct line_row *row)
{
	switch (opcode) {
	case DW_LNS_advance_pc:
		row->address += cursor_uleb(program) * header->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)cursor_sleb(program);
		break;
	case DW_LNS_set_file:
		row->file = (uint32_t)cursor_uleb(program);
		break;
	case DW_LNS_set_column:
		row->column = (uint32_t)cursor_uleb(program);
		break;
	case DW_LNS_const_add_pc:
		row->address += (255U - header->opcode_base) / header->line_range * header->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_unsigned(program, 2);
		break;
	default:
		for (unsigned i = 0; i < header->argument_counts[opcode - 1]; i++)
			cursor_uleb(program);
	}
}

static bool run_program(struct line_table *table, struct cursor *program, const struct line_header *header)
{
	struct line_row row = first_row;
	size_t sequence = 0;
	bool ok = true;

	while (ok && cursor_left(program)) {
		const uint8_t opcode = cursor_byte(program);

		if (opcode >= header->opcode_base) {
			const unsigned step = (unsigned)opcode - header->opcode_base;

			row.address += step / header->line_range * header->instruction_size;
			row.line += (uint32_t)header->line_base + step % header->line_range;
			ok = add_row(table, sequence, &row);
		} else if (opcode == DW_LNS_copy) {
			ok = add_row(table, sequence, &row);
		} else if (opcode) {
			run_standard(opcode, program, header, &row);
		} else {
			struct cursor arguments = cursor_block(program);
			const uint8_t extended = cursor_byte(&arguments);

			if (extended == DW_LNE_set_address) {
				row.address = cursor_word(&arguments, cursor_left(&arguments));
				ok = !arguments.failed;
			} else if (extended == DW_LNE_end_sequence) {
				ok = end_sequence(table, sequence, row.address, header->input->first_code);
				sequence = table->row_count;
				row = first_row;
			}
		}
	}
	return ok && !program->failed && sequence == table->row_count;
}

bool fuw_lines_read(struct line_table *table, const struct line_input *input)
{
	struct line_header header = {.input = input};
	struct cursor section = cursor_at(input->lines, input->offset);
	struct cursor unit = cursor_unit(&section, &header.offset_size);

	*table = (struct line_table){0};
	if (!read_header(table, &unit, &header) || !run_program(table, &unit, &header))
		return false;
	fuw_range_sort(&table->sequences, TIE_LOWEST_VALUE);
	return true;
}

void fuw_lines_free(struct line_table *table)
{
	for (size_t i = 0; i < table->files.count; i++)
		free(table->files.items[i].path);
	free(table->files.items);
	free(table->folders.items);
	free(table->rows);
	fuw_range_clear(&table->sequences);
	*table = (struct line_table){0};
}

const struct line_row *fuw_lines_find(const struct line_table *table, uint64_t address)
{
	const struct mapped_range *sequence = fuw_range_find(&table->sequences, address);

	if (!sequence)
		return NULL;

	const struct line_row *row = &table->rows[sequence->value];

	for (size_t count = row->rows_left; count > 1; count -= count / 2)
		if (row[count / 2].address <= address)
			row += count / 2;
	return row;
}

static const char *folder_name(const struct line_table *table, uint64_t folder)
{
	return folder < table->folders.count && table->folders.items[folder].name ? table->folders.items[folder].name
										  : "";
}

static const char *slash_after(const char *folder)
{
	return *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
}

const char *fuw_lines_path(struct line_table *table, uint64_t file)
{
	if (file >= table->files.count)
		return NULL;

	struct line_name *entry = &table->files.items[file];

	if (entry->path || !entry->name || *entry->name == '/')
		return entry->path ? entry->path : entry->name;

	const char *folder = folder_name(table, entry->folder);
	const char *base = entry->folder && *folder != '/' ? folder_name(table, 0) : "";

	if (asprintf(&entry->path, "%s%s%s%s%s", base, slash_after(base), folder, slash_after(folder), entry->name) < 0)
		entry->path = fuw_checked(NULL);
	return entry->path;
}
