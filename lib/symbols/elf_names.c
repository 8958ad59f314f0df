#include "symbols/elf_names.h"

#include "symbols/shortage.h"

#include <lzma.h>
#include <stdlib.h>

enum { EMBEDDED_LIMIT = 1 << 30, ENTRY_CODE_LIMIT = 256 };

void fuw_elf_names_start(struct elf_names *names, struct elf_file *file)
{
	*names = (struct elf_names){.own.file = file, .plt.file = file, .extents.file = file};
}

void fuw_elf_names_free(struct elf_names *names)
{
	fuw_symbol_table_free(&names->own);
	fuw_symbol_table_free(&names->of_debug_file);
	fuw_symbol_table_free(&names->embedded);
	fuw_elf_close(names->embedded.file);
	fuw_range_clear(&names->plt.slots);
	free(names->extents.index);
}

/* NULL when it is damaged or too large, or memory runs out. */
static struct elf_file *unpack(const char *name, struct bytes packed)
{
	struct elf_file *file = NULL;
	lzma_ret result = LZMA_BUF_ERROR;

	/* The result is about five times as large, so the first try is mostly the last. */
	for (size_t room = 16 * packed.size; result == LZMA_BUF_ERROR && room && room / 4 < EMBEDDED_LIMIT; room *= 4) {
		const size_t size = room < EMBEDDED_LIMIT ? room : EMBEDDED_LIMIT;
		uint8_t *buffer = malloc(size);
		uint64_t memory_limit = EMBEDDED_LIMIT;
		size_t taken = 0, made = 0;

		result = buffer ? lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.data, &taken, packed.size,
							    buffer, &made, size)
				: LZMA_MEM_ERROR;
		if (result == LZMA_OK)
			fuw_elf_copy(name, (struct bytes){buffer, made}, &file);
		free(buffer);
	}
	return fuw_checked(file);
}

static struct symbol_table *embedded_table(struct elf_names *names)
{
	struct elf_file *file = names->own.file;
	struct elf_section *section = names->has_tried_embedded ? NULL : fuw_elf_section(file, ".gnu_debugdata");

	names->has_tried_embedded = true;
	if (section) {
		names->embedded.file = unpack(file->path, fuw_elf_contents(file, section));
		names->is_embedded_damaged = !names->embedded.file;
	}
	return &names->embedded;
}

/* A debug file's table is full of internal aliases, so it comes after the module's own. */
static const char *in_tables(struct elf_names *names, const char *(*find)(struct symbol_table *, uint64_t),
			     uint64_t address)
{
	const char *name = find(&names->own, address);

	if (!name)
		name = find(&names->of_debug_file, address);
	return name ? name : find(embedded_table(names), address);
}

/*
 * The code at the entry point often has no unwind data, as in glibc's loader and in musl. It reaches to the next
 * function that is known, and in a table with every local function, only its own labels lie before that.
 */
static const char *entry_label(struct elf_names *names, uint64_t address)
{
	const uint64_t entry = names->own.file->header.e_entry;
	struct function_extent extent;
	const char *name = NULL;

	if (!entry || address - entry >= ENTRY_CODE_LIMIT ||
	    !(names->own.has_local_functions || names->of_debug_file.has_local_functions))
		return NULL;
	for (uint64_t offset = 0; offset <= address - entry; offset++) {
		const char *label = in_tables(names, fuw_label_at, entry + offset);

		if (in_tables(names, fuw_symbol_at, entry + offset) ||
		    fuw_extent_at(&names->extents, entry + offset, &extent))
			return NULL;
		name = label ? label : name;
	}
	return name;
}

const char *fuw_elf_other_name(struct elf_names *names, uint64_t address, bool *is_stub)
{
	const char *name = in_tables(names, fuw_symbol_at, address);
	struct function_extent extent;
	struct plt_callee callee;

	*is_stub = !name && fuw_plt_callee(&names->plt, address, &callee);
	if (*is_stub)
		return callee.name ? callee.name : in_tables(names, fuw_symbol_at, callee.resolver);
	if (name)
		return name;
	if (!fuw_extent_at(&names->extents, address, &extent))
		return entry_label(names, address);
	name = in_tables(names, fuw_label_at, extent.start);
	/* A trampoline's unwind data starts a byte early, for those who look up the byte before a return address. */
	return name || !extent.is_signal_trampoline ? name : in_tables(names, fuw_label_at, extent.start + 1);
}
