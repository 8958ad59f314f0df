#include "target/code_lists.h"

#include "core/base/hash.h"
#include "core/cfi/entry.h"
#include "core/image/image.h"

#include <stdlib.h>
#include <string.h>

enum {
	MOST_BYTES = 256 << 20,
	READ_COST = 256, /* so that the limit also ends a great many small reads */
	LARGEST_VARIABLES = 16 << 10,
	FIRST_READ = 4096,
	DEEPEST_TREE = 8
};

void code_lists_free(struct code_lists *lists)
{
	for (size_t i = 0; i < lists->frames.count; i++)
		free((void *)lists->frames.at[i].bytes.data);
	free(lists->frames.at);
	free(lists->described.at);
	free(lists->named.at);
	free(lists->names.at);
	index_free(&lists->seen);
	*lists = (struct code_lists){0};
}

void code_lists_start(struct code_lists *lists, uint16_t elf_machine, fuw_memory_reader *read, void *read_arg)
{
	code_lists_free(lists);
	*lists = (struct code_lists){.read = read, .read_arg = read_arg, .elf_machine = elf_machine};
}

static bool can_afford(const struct code_lists *lists, uint64_t size)
{
	return lists->spent < MOST_BYTES && size < MOST_BYTES - lists->spent;
}

static size_t read_some(struct code_lists *lists, uint64_t address, void *buffer, size_t size)
{
	if (!can_afford(lists, size))
		return 0;
	lists->spent += size + READ_COST;
	return lists->read(lists->read_arg, address, buffer, size);
}

static bool read_all(struct code_lists *lists, uint64_t address, void *buffer, size_t size)
{
	return read_some(lists, address, buffer, size) == size;
}

/* For free(), or NULL. */
static uint8_t *read_copy(struct code_lists *lists, uint64_t address, uint64_t size)
{
	uint8_t *copy = can_afford(lists, size) ? allocate(size, 1) : NULL;

	if (copy && read_all(lists, address, copy, size))
		return copy;
	free(copy);
	return NULL;
}

enum item_kind { ITEM_FRAMES, ITEM_ENTRY, ITEM_OBJECT, ITEM_NODE };

/* False from the second time on, which also ends a list that runs in a circle. */
static bool is_first_visit(struct code_lists *lists, uint64_t address, enum item_kind kind)
{
	const size_t count = lists->seen.count;

	index_intern(&lists->seen, address, kind, 0);
	return address && lists->seen.count > count;
}

/* Takes the bytes over. */
static void add_frames(struct code_lists *lists, struct section bytes)
{
	struct cfi cfi = {.frames = bytes, .elf_machine = lists->elf_machine};
	const size_t item = lists->frames.count;
	struct fde fde = {0};

	for (uint64_t at = 0; fuw_cfi_next_fde(&cfi, &at, &fde);)
		APPEND(lists->described, (struct listed_function){fde.start, fde.end, item});
	APPEND(lists->frames, (struct listed_frames){bytes, fuw_hash(bytes.data, bytes.size, bytes.address)});
}

/* Only a terminator says where such a section ends. It starts with a CIE. */
static void add_terminated_frames(struct code_lists *lists, uint64_t address)
{
	uint8_t *bytes = NULL;
	size_t capacity = 0, got = 0, size = 0;
	uint32_t head[2];

	if (!is_first_visit(lists, address, ITEM_FRAMES) || !read_all(lists, address, head, sizeof head) || head[1])
		return;
	for (uint32_t length = 1; length; size += sizeof length + length) {
		if (size + sizeof length > got) {
			const size_t wanted = 2 * size + FIRST_READ;

			if (can_afford(lists, wanted)) {
				bytes = reserve(bytes, &capacity, wanted, 1);
				got += read_some(lists, address + got, bytes + got, wanted - got);
			}
			if (size + sizeof length > got) {
				free(bytes);
				return;
			}
		}
		memcpy(&length, bytes + size, sizeof length);
	}
	add_frames(lists, (struct section){memcpy(allocate(size, 1), bytes, size), size, address});
	free(bytes);
}

static void add_names(struct code_lists *lists, const struct image *object, bool is_relocatable)
{
	struct symbol_list symbols;
	size_t count;
	const Elf64_Shdr *sections = fuw_image_sections(object, &count);

	fuw_image_symbols(object, SHT_SYMTAB, &symbols);
	for (size_t i = 0; i < symbols.count; i++) {
		const Elf64_Sym *symbol = &symbols.at[i];

		if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_size || !symbol->st_shndx ||
		    symbol->st_shndx >= count || symbol->st_name >= symbols.names_size)
			continue;

		const uint64_t start = symbol->st_value + (is_relocatable ? sections[symbol->st_shndx].sh_addr : 0);

		APPEND(lists->named,
		       (struct listed_function){start, start + symbol->st_size, lists->names.count + symbol->st_name});
	}
	if (!symbols.names_size)
		return;
	lists->names.at = reserve(lists->names.at, &lists->names.capacity, lists->names.count + symbols.names_size, 1);
	memcpy(lists->names.at + lists->names.count, symbols.names, symbols.names_size);
	lists->names.count += symbols.names_size;
}

/* LLVM's objects are not relocated, but say where each section was loaded. */
static void add_object(struct code_lists *lists, const uint8_t *bytes, size_t size)
{
	struct image object;

	if (!fuw_image_from_file(&object, bytes, size) || object.elf_machine != lists->elf_machine)
		return;
	add_names(lists, &object, fuw_image_header(bytes, size)->e_type == ET_REL);

	const Elf64_Shdr *frames = fuw_image_section_named(&object, ".eh_frame");

	if (!frames || (frames->sh_addr && !is_first_visit(lists, frames->sh_addr, ITEM_FRAMES)))
		return;

	uint8_t *copy = frames->sh_addr ? read_copy(lists, frames->sh_addr, frames->sh_size) : NULL;

	if (!frames->sh_addr && frames->sh_offset <= size && frames->sh_size <= size - frames->sh_offset)
		copy = memcpy(allocate(frames->sh_size, 1), bytes + frames->sh_offset, frames->sh_size);
	if (copy)
		add_frames(lists, (struct section){copy, frames->sh_size, frames->sh_addr});
}

void code_lists_add_gdb(struct code_lists *lists, uint64_t descriptor)
{
	struct {
		uint32_t version, action;
		uint64_t relevant, first;
	} head;
	struct {
		uint64_t next, previous, object, size;
	} entry;

	if (!read_all(lists, descriptor, &head, sizeof head) || head.version != 1)
		return;
	for (uint64_t at = head.first;
	     is_first_visit(lists, at, ITEM_ENTRY) && read_all(lists, at, &entry, sizeof entry); at = entry.next) {
		uint8_t *object = read_copy(lists, entry.object, entry.size);

		if (object)
			add_object(lists, object, entry.size);
		free(object);
	}
}

/* libgcc's struct object. Start-up code has room for one, so its layout is fixed. */
struct registration {
	uint64_t first_pc, text_base, data_base;
	uint64_t data; /* once it is sorted, this points to a copy of what it was */
	uint64_t state;
	uint64_t next;
};

enum { REGISTRATION_IS_SORTED = 1, REGISTRATION_IS_ARRAY = 2 };

/* Gives the next one, or 0. */
static uint64_t add_registration(struct code_lists *lists, uint64_t address)
{
	struct registration object;
	uint64_t section;

	if (!is_first_visit(lists, address, ITEM_OBJECT) || !read_all(lists, address, &object, sizeof object) ||
	    object.text_base || object.data_base || !object.data || object.state > UINT32_MAX ||
	    (object.state & REGISTRATION_IS_SORTED && !read_all(lists, object.data, &object.data, sizeof object.data)))
		return 0;
	if (!(object.state & REGISTRATION_IS_ARRAY))
		add_terminated_frames(lists, object.data);
	else
		for (uint64_t at = object.data; read_all(lists, at, &section, sizeof section) && section;
		     at += sizeof section)
			add_terminated_frames(lists, section);
	return object.next;
}

/* From GCC 13 on, they hang in a B-tree. */
static void add_tree(struct code_lists *lists, uint64_t address, uint32_t depth)
{
	enum { NODE_INNER, NODE_LEAF, MOST_CHILDREN = 15, MOST_LEAVES = 10 };
	struct {
		uint64_t lock;
		uint32_t count, type;
		union {
			struct {
				uint64_t separator, child;
			} inner[MOST_CHILDREN];
			struct {
				uint64_t start, size, object;
			} leaves[MOST_LEAVES];
		};
	} node;

	if (depth == DEEPEST_TREE || !is_first_visit(lists, address, ITEM_NODE) ||
	    !read_all(lists, address, &node, sizeof node))
		return;
	for (uint32_t i = 0; node.type == NODE_INNER && node.count <= MOST_CHILDREN && i < node.count; i++)
		add_tree(lists, node.inner[i].child, depth + 1);
	for (uint32_t i = 0; node.type == NODE_LEAF && node.count <= MOST_LEAVES && i < node.count; i++)
		add_registration(lists, node.leaves[i].object);
}

void code_lists_add_libgcc(struct code_lists *lists, uint64_t address, uint64_t size)
{
	uint64_t words[LARGEST_VARIABLES / sizeof(uint64_t)];
	const size_t got = read_some(lists, address, words, size < sizeof words ? size : sizeof words);

	for (size_t i = 0; i < got / sizeof *words; i++) {
		if (words[i] % sizeof *words)
			continue;
		for (uint64_t object = words[i]; object;)
			object = add_registration(lists, object);
		add_tree(lists, words[i], 0);
	}
}

static int compare_functions(const void *left, const void *right)
{
	const struct listed_function *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void code_lists_sort(struct code_lists *lists)
{
	if (lists->described.count)
		qsort(lists->described.at, lists->described.count, sizeof *lists->described.at, compare_functions);
	if (lists->named.count)
		qsort(lists->named.at, lists->named.count, sizeof *lists->named.at, compare_functions);
	index_free(&lists->seen);
}

static int compare_with_function(const void *key, const void *item)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct listed_function *function = item;

	return address < function->start ? -1 : address >= function->end;
}

const struct listed_function *listed_function_at(const listed_functions *functions, uint64_t address)
{
	return functions->count ? bsearch(&address, functions->at, functions->count, sizeof *functions->at,
					  compare_with_function)
				: NULL;
}
