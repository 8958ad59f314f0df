/* Parsed by hand because only Go's own packages read this format. Go's runtime/symtab.go defines it. */
#include "symbols/go_table.h"

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)

struct go_header {
	uint32_t magic;
	uint8_t zero[2], instruction_size, pointer_size;
	uint64_t function_count, file_count;
	uint64_t text; /* 0 since Go 1.26 */
	uint64_t names, units, files, values, functions;
};

/* The words of the runtime's `moduledata`. It starts with the header's address, and a slice for each part. */
enum {
	WORD_HEADER = 0,
	WORD_FIRST_SLICE = 1,
	WORD_INDEX_LENGTH = 17,
	WORD_TEXT = 22,
	WORD_FIRST_MOVING = 36, /* from here on, releases differ */
	WORD_COUNT = 50,
	SLICE_WORDS = 3,
	SLICE_COUNT = 6
};

enum { INDEX_ITEM_SIZE = 8, VALUES_OF_INLINED_CALLS = 2, DATA_OF_INLINE_TREE = 3 };

static uint32_t item_at(struct bytes array, uint64_t index)
{
	struct cursor cursor = cursor_at(array, index * 4);

	return (uint32_t)cursor_unsigned(&cursor, 4);
}

static struct bytes bytes_at(const struct image *file, uint64_t address)
{
	const struct section found = fuw_image_bytes_at(file, address);

	return (struct bytes){found.data, found.size};
}

/* ---- Functions ---- */

struct go_values fuw_go_values(const struct go_table *table, const struct go_function *function, uint32_t which)
{
	return (struct go_values){.end = function->start,
				  .value = -1,
				  .rest = which ? cursor_at(table->values, which) : (struct cursor){0},
				  .limit = function->end,
				  .instruction_size = table->instruction_size,
				  .is_first = true};
}

bool fuw_go_next_value(struct go_values *values)
{
	if (!values->rest.at || values->end >= values->limit)
		return false;

	const uint32_t change = (uint32_t)cursor_uleb(&values->rest);

	if (!change && !values->is_first) {
		values->limit = values->end;
		return false;
	}

	const uint64_t length = (uint64_t)(uint32_t)cursor_uleb(&values->rest) * values->instruction_size;

	if (!length)
		cursor_fail(&values->rest);
	values->is_first = false;
	values->value = (int32_t)((uint32_t)values->value + (-(change & 1) ^ change >> 1));
	values->start = values->end;
	values->end = length < values->limit - values->end ? values->end + length : values->limit;
	return !values->rest.failed;
}

/* -1 when there is none. */
static int32_t value_at(const struct go_table *table, const struct go_function *function, uint32_t which,
			uint64_t address)
{
	for (struct go_values values = fuw_go_values(table, function, which); fuw_go_next_value(&values);)
		if (address < values.end)
			return values.value;
	return -1;
}

static uint64_t start_of(const struct go_table *table, uint64_t number)
{
	return table->text + item_at(table->functions, 2 * number);
}

/* All but the true end, which takes time to find. */
static bool read_function(const struct go_table *table, uint32_t number, struct go_function *function)
{
	if (number >= table->function_count)
		return false;

	const struct bytes record =
		fuw_bytes_from(table->functions, item_at(table->functions, 2 * (uint64_t)number + 1));
	const uint32_t fixed = table->is_since_1_20 ? 11 : 10, value_count = item_at(record, 7);
	const uint32_t small_fields = item_at(record, fixed - 1), data_count = small_fields >> 24;

	*function = (struct go_function){
		.start = start_of(table, number),
		.end = start_of(table, (uint64_t)number + 1),
		.name = fuw_string_at(table->names, item_at(record, 1)),
		.flags = (uint8_t)(small_fields >> 8),
		.frame_sizes = item_at(record, 4),
		.files = item_at(record, 5),
		.lines = item_at(record, 6),
		.inlined_calls =
			value_count > VALUES_OF_INLINED_CALLS ? item_at(record, fixed + VALUES_OF_INLINED_CALLS) : 0,
		.unit = item_at(record, 8),
		.inline_tree = data_count > DATA_OF_INLINE_TREE
				       ? item_at(record, (uint64_t)fixed + value_count + DATA_OF_INLINE_TREE)
				       : UINT32_MAX,
	};
	return record.size / 4 >= (uint64_t)fixed + value_count + data_count && function->name &&
	       function->start == table->text + item_at(record, 0) && function->start < function->end;
}

bool fuw_go_function(const struct go_table *table, uint32_t number, struct go_function *function)
{
	if (!read_function(table, number, function))
		return false;

	struct go_values sizes = fuw_go_values(table, function, function->frame_sizes);

	while (fuw_go_next_value(&sizes))
		continue;
	if (sizes.end > function->start)
		function->end = sizes.end;
	return !sizes.rest.failed;
}

bool fuw_go_function_at(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint32_t number = 0;

	for (uint32_t count = table->function_count; count > 1; count -= count / 2)
		if (start_of(table, number + count / 2) <= address)
			number += count / 2;
	return fuw_go_function(table, number, function) && function->start <= address && address < function->end;
}

/* ---- Places in the source ---- */

struct inlined_call {
	const char *name;
	uint64_t call_address;
};

static bool read_call(const struct go_table *table, const struct go_function *function, uint32_t number,
		      struct inlined_call *call)
{
	const uint32_t words = table->is_since_1_20 ? 4 : 5, name_word = table->is_since_1_20 ? 1 : 3;
	const struct bytes record =
		fuw_bytes_from(table->function_data, function->inline_tree + (uint64_t)number * words * 4);
	const uint32_t name = item_at(record, name_word);

	*call = (struct inlined_call){fuw_string_at(table->names, name),
				      function->start + item_at(record, name_word + 1)};
	return function->inline_tree != UINT32_MAX && record.size / 4 >= words && call->name &&
	       (!name || !call->name[-1]) && call->call_address - function->start < function->end - function->start;
}

bool fuw_go_place(const struct go_table *table, const struct go_function *function, uint64_t *address,
		  struct go_place *place)
{
	const int32_t file = value_at(table, function, function->files, *address);
	const int32_t line = value_at(table, function, function->lines, *address);
	const int32_t number = value_at(table, function, function->inlined_calls, *address);
	const uint64_t slot = (uint64_t)function->unit + (uint32_t)file;
	struct inlined_call call;

	*place = (struct go_place){.function = function->name};
	/* A caller comes before its callees in the tree, so a chain cannot loop. */
	if (number >= 0 && (!read_call(table, function, (uint32_t)number, &call) ||
			    value_at(table, function, function->inlined_calls, call.call_address) >= number))
		return false;
	if (file >= 0 && slot < table->units.size / 4)
		place->file = fuw_string_at(table->files, item_at(table->units, slot));
	place->line = line > 0 && place->file ? (uint32_t)line : 0;
	if (number < 0)
		return false;
	place->function = call.name;
	*address = call.call_address;
	return true;
}

/* ---- Finding the table ---- */

/* Whether the first inlined calls make sense. Rubbish does not point at the starts of different names. */
static bool has_inline_trees(const struct go_table *table)
{
	enum { SAMPLES = 16 };
	const char *first_name = NULL;
	struct go_function function;
	struct inlined_call call;
	bool names_differ = false;

	for (uint32_t number = 0, seen = 0; seen < SAMPLES && read_function(table, number, &function); number++) {
		if (function.inline_tree == UINT32_MAX)
			continue;
		if (!read_call(table, &function, 0, &call))
			return false;
		if (!seen++)
			first_name = call.name;
		names_differ |= call.name != first_name;
	}
	return names_differ;
}

/* Its place in `moduledata` moves with almost every release, and the header's magic number does not follow. */
static void find_function_data(struct go_table *table, const struct image *file, const uint64_t words[WORD_COUNT])
{
	for (size_t i = WORD_FIRST_MOVING; i < WORD_COUNT; i++) {
		table->function_data = bytes_at(file, words[i]);
		if (table->function_data.size && has_inline_trees(table))
			return;
	}
	table->function_data = (struct bytes){0};
}

static struct bytes relocations_of(const struct image *file)
{
	uint64_t address = 0, size = 0;

	for (size_t i = 0; i < file->segment_count; i++) {
		if (file->segments[i].p_type != PT_DYNAMIC)
			continue;

		struct cursor entries = cursor_at(bytes_at(file, file->segments[i].p_vaddr), 0);

		for (uint64_t tag; (tag = cursor_unsigned(&entries, 8)) != DT_NULL;) {
			const uint64_t value = cursor_unsigned(&entries, 8);

			address = tag == DT_RELA ? value : address;
			size = tag == DT_RELASZ ? value : size;
		}
		break;
	}
	return fuw_bytes_up_to(bytes_at(file, address), size);
}

/* Some linkers leave a position-independent file's pointers zero, and keep their values in the relocations alone. */
static void relocate(const struct image *file, uint64_t address, uint64_t words[WORD_COUNT])
{
	const uint32_t relative = file->elf_machine == EM_AARCH64 ? R_AARCH64_RELATIVE : R_X86_64_RELATIVE;
	const struct bytes all = relocations_of(file);
	Elf64_Rela relocation;

	for (size_t at = 0; all.size - at >= sizeof relocation; at += sizeof relocation) {
		memcpy(&relocation, all.data + at, sizeof relocation);
		if (ELF64_R_TYPE(relocation.r_info) == relative && (relocation.r_offset - address) / 8 < WORD_COUNT)
			words[(relocation.r_offset - address) / 8] = (uint64_t)relocation.r_addend;
	}
}

static struct bytes part_of(struct bytes whole, uint64_t start, uint64_t end)
{
	return fuw_bytes_from(fuw_bytes_up_to(whole, end), start);
}

static bool read_table(struct go_table *table, const struct image *file, const uint64_t words[WORD_COUNT])
{
	const struct bytes whole = bytes_at(file, words[WORD_HEADER]);
	struct go_header header;

	if (whole.size < sizeof header)
		return false;
	memcpy(&header, whole.data, sizeof header);
	*table = (struct go_table){.names = part_of(whole, header.names, header.units),
				   .units = part_of(whole, header.units, header.files),
				   .files = part_of(whole, header.files, header.values),
				   .values = part_of(whole, header.values, header.functions),
				   .functions = fuw_bytes_from(whole, header.functions),
				   .text = words[WORD_TEXT],
				   .function_count = (uint32_t)header.function_count,
				   .instruction_size = header.instruction_size,
				   .is_since_1_20 = header.magic == MAGIC_1_20};
	if ((header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) || header.pointer_size != 8 ||
	    !header.instruction_size || header.function_count + 1 != words[WORD_INDEX_LENGTH] ||
	    header.function_count >= table->functions.size / INDEX_ITEM_SIZE || table->text > INT64_MAX)
		return false;
	find_function_data(table, file, words);
	return true;
}

/* Each slice is as long as it has room for. Those numbers need no relocation. */
static bool looks_like_module_data(const uint8_t *at)
{
	for (size_t i = 0; i < SLICE_COUNT; i++) {
		uint64_t sizes[2];

		memcpy(sizes, at + 8 * (WORD_FIRST_SLICE + i * SLICE_WORDS + 1), sizeof sizes);
		if (sizes[0] != sizes[1] || !sizes[0] || sizes[0] > UINT32_MAX)
			return false;
	}
	return true;
}

/* An external linker may merge .gopclntab into another section, but it leaves these two. */
static bool may_hold_go(const struct image *file)
{
	uint64_t address, size;

	return fuw_image_find_section(file, ".go.buildinfo", &address, &size) ||
	       fuw_image_find_section(file, ".noptrdata", &address, &size) ||
	       !fuw_image_find_section(file, ".text", &address, &size);
}

/* Only `moduledata` knows where the code and the inlined calls start. A stripped file has no name for it. */
bool fuw_go_open(struct go_table *table, const struct image *file)
{
	/* Bounds on the work in a damaged file. A real one has one or two such segments. */
	unsigned segments_left = 16, tries_left = 64;
	uint64_t words[WORD_COUNT];

	*table = (struct go_table){0};
	if (!file->file || !may_hold_go(file))
		return false;
	for (size_t i = 0; i < file->segment_count && segments_left; i++) {
		const Elf64_Phdr *segment = &file->segments[i];

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
			continue;

		const struct bytes data = bytes_at(file, segment->p_vaddr);

		segments_left--;
		for (size_t at = -segment->p_vaddr % 8; tries_left && at + sizeof words <= data.size; at += 8) {
			if (!looks_like_module_data(data.data + at))
				continue;
			memcpy(words, data.data + at, sizeof words);
			if (words[WORD_INDEX_LENGTH] == words[WORD_INDEX_LENGTH - SLICE_WORDS])
				continue; /* a run of equal numbers */
			tries_left--;
			relocate(file, segment->p_vaddr + at, words);
			if (read_table(table, file, words))
				return true;
		}
	}
	*table = (struct go_table){0};
	return false;
}
