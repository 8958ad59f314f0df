#include "tables/link/move.h"

#include "common/memory.h"
#include "core/table/format.h"
#include "tables/compile/encode.h"

#include <stdlib.h>

/* Where a section of code starts in each link. */
struct move {
	uint64_t from, to;
};

struct moves {
	struct move *items; /* in order of address */
	size_t count;
	bool are_equal;
};

size_t room_for(size_t table_size)
{
	return (table_size + table_size / 64 + 128) / 64 * 64;
}

static const GElf_Shdr *next_code(const struct elf_file *file, size_t *position)
{
	while (*position < file->section_count) {
		const GElf_Shdr *header = &file->sections[(*position)++].header;

		if (header->sh_flags & SHF_EXECINSTR && header->sh_flags & SHF_ALLOC && header->sh_size)
			return header;
	}
	return NULL;
}

static bool pair_sections(const struct elf_file *from, const struct elf_file *to, struct moves *moves)
{
	*moves = (struct moves){.items = allocate(from->section_count + 1, sizeof *moves->items), .are_equal = true};
	for (size_t i = 0, j = 0;;) {
		const GElf_Shdr *before = next_code(from, &i), *after = next_code(to, &j);

		if (!before || !after)
			return !before && !after && moves->count;

		const struct move move = {before->sh_addr, after->sh_addr};
		const struct move last = moves->count ? moves->items[moves->count - 1] : move;

		if (before->sh_size != after->sh_size || move.from < last.from || move.to < last.to)
			return false;
		moves->are_equal &= move.to - move.from == last.to - last.from;
		moves->items[moves->count++] = move;
	}
}

/* Addresses come in order, and *section follows them. One in a gap that has shrunk goes to the gap's end. */
static uint64_t moved(const struct moves *moves, size_t *section, uint64_t address)
{
	while (*section + 1 < moves->count && moves->items[*section + 1].from <= address)
		++*section;

	const struct move *move = &moves->items[*section];
	const uint64_t result = address - move->from + move->to;

	return *section + 1 < moves->count && result > move[1].to ? move[1].to : result;
}

/* Gives the entries of the index, for free(). */
static struct cfi_index_entry *index_functions(const struct image *image, struct cfi *cfi)
{
	uint64_t address, size;

	*cfi = (struct cfi){.elf_machine = image->elf_machine};
	if (!fuw_image_find_section(image, ".eh_frame", &address, &size))
		return NULL;
	cfi->frames = fuw_image_bytes_at(image, address);
	if (size < cfi->frames.size)
		cfi->frames.size = size;

	const size_t count = fuw_cfi_build_index(cfi, NULL, 0);
	struct cfi_index_entry *entries = allocate(count + 1, sizeof *entries);

	fuw_cfi_build_index(cfi, entries, count);
	return entries;
}

/* Whether each FDE kept its place in .eh_frame, and its function moved with its section. */
static bool functions_agree(const struct image *from, const struct image *to, const struct moves *moves)
{
	struct cfi old_cfi, new_cfi;
	struct cfi_index_entry *before = index_functions(from, &old_cfi), *after = index_functions(to, &new_cfi);
	bool agree = before && after && old_cfi.index_count && old_cfi.index_count == new_cfi.index_count;

	for (size_t i = 0, section = 0; agree && i < old_cfi.index_count; i++)
		agree = before[i].fde == after[i].fde &&
			moved(moves, &section, old_cfi.index_base + (uint64_t)before[i].start) ==
				new_cfi.index_base + (uint64_t)after[i].start;
	free(before);
	free(after);
	return agree;
}

static bool move_rows(struct compiled_table *table, const struct table *view, const struct moves *moves,
		      const struct identity *identity)
{
	const struct table_label label = {.identity = *identity,
					  .source_hash = table_header(view)->source_hash,
					  .elf_machine = view->elf_machine,
					  .sources = table_header(view)->flags & TABLE_HAS_GO_ROWS};
	struct rows before, after = {0};

	rows_of_table(view, &before);
	for (size_t i = 0, section = 0; i < before.count; i++)
		rows_add(&after, moved(moves, &section, before.items[i].start), before.items[i].rule);
	rows_free(&before);
	free(table->data);
	table->data = NULL;

	const bool encoded = encode_table(&after, &label, table);

	rows_free(&after);
	return encoded;
}

bool move_table(struct compiled_table *table, const struct linked *from, const struct linked *to)
{
	struct identity identity;
	struct moves moves;
	struct table view;
	/* Functions that only .debug_frame describes would go unchecked. */
	bool is_moved = pair_sections(from->file, to->file, &moves) &&
			fuw_table_open(&view, table->data, table->size) == TABLE_OK &&
			!(table_header(&view)->flags & TABLE_HAS_DEBUG_FRAME) &&
			functions_agree(&from->image, &to->image, &moves);

	fuw_image_identity(&to->image, &identity);
	if (is_moved && moves.are_equal)
		compiled_table_move(table, &identity, (int64_t)(moves.items[0].to - moves.items[0].from));
	else if (is_moved)
		is_moved = move_rows(table, &view, &moves, &identity);
	free(moves.items);
	return is_moved;
}
