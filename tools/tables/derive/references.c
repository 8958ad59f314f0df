#include "tables/derive/references.h"

#include "tables/derive/dynamic.h"

#include <string.h>

static struct section section_bytes(const struct image *file, const Elf64_Shdr *section)
{
	if (section->sh_offset > file->file_size || section->sh_size > file->file_size - section->sh_offset)
		return (struct section){0};
	return (struct section){file->file + section->sh_offset, section->sh_size, section->sh_addr};
}

static void mark_symbols(struct code_map *map, struct section symbols, struct section names)
{
	Elf64_Sym symbol;

	for (size_t i = 0; table_entry_at(symbols, i, &symbol, sizeof symbol); i++) {
		const unsigned type = ELF64_ST_TYPE(symbol.st_info);

		if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS || !map_cell(map, symbol.st_value))
			continue;
		/* The cold part of a function has a function's symbol, but is entered by a jump. */
		if ((type == STT_FUNC || type == STT_GNU_IFUNC) &&
		    !strstr(short_name_at(names, symbol.st_name), ".cold"))
			map_mark(map, symbol.st_value, CELL_FUNCTION);
		else if (type == STT_NOTYPE)
			map_mark(map, symbol.st_value, CELL_MENTIONED);
	}
}

/* Without section headers nothing gives the table's size, but linkers put the names straight after it. */
static void mark_dynamic_symbols(struct code_map *map)
{
	const uint64_t symbols = dynamic_value(map->file, DT_SYMTAB);
	const struct section names = dynamic_table(map->file, DT_STRTAB, DT_STRSZ);
	static const int64_t followers[] = {DT_VERSYM, DT_VERDEF, DT_VERNEED, DT_HASH, DT_GNU_HASH};
	uint64_t end = names.address;

	for (size_t i = 0; i < sizeof followers / sizeof *followers; i++) {
		const uint64_t address = dynamic_value(map->file, followers[i]);

		if (address > symbols && address < end)
			end = address;
	}
	if (symbols && symbols < end)
		mark_symbols(map, bytes_up_to(map->file, symbols, end - symbols), names);
}

static void mark_words(struct code_map *map, struct section words, enum cell_flag flag)
{
	uint64_t word;

	for (size_t i = 0; table_entry_at(words, i, &word, sizeof word); i++)
		map_mark(map, word, flag);
}

static void mark_sections(struct code_map *map)
{
	size_t count, room = map->file->file_size;
	const Elf64_Shdr *sections = section_headers(map->file, &count);

	if (!count)
		mark_dynamic_symbols(map);
	for (size_t i = 0; i < count; i++) {
		const uint32_t type = sections[i].sh_type;
		const struct section bytes = section_bytes(map->file, &sections[i]);

		if (bytes.size > room) /* sections that overlap */
			continue;
		room -= bytes.size;
		if ((type == SHT_SYMTAB || type == SHT_DYNSYM) && sections[i].sh_link < count)
			mark_symbols(map, bytes, section_bytes(map->file, &sections[sections[i].sh_link]));
		else if (type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY || type == SHT_PREINIT_ARRAY)
			mark_words(map, bytes, CELL_FUNCTION);
	}
}

/* Some linkers leave the words zero, and the addresses in relocations. Those are sorted, and these come early. */
static void mark_function_array(struct code_map *map, struct section array)
{
	const struct section relocations = dynamic_table(map->file, DT_RELA, DT_RELASZ);
	size_t missing = 0;
	Elf64_Rela relocation;
	uint64_t word;

	for (size_t i = 0; table_entry_at(array, i, &word, sizeof word); i++)
		if (word)
			map_mark(map, word, CELL_FUNCTION);
		else
			missing++;
	for (size_t i = 0; missing && table_entry_at(relocations, i, &relocation, sizeof relocation); i++) {
		if (relocation.r_offset - array.address >= array.size)
			continue;
		missing--;
		if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE)
			map_mark(map, (uint64_t)relocation.r_addend, CELL_FUNCTION);
	}
}

/* Until it is bound, a PLT entry jumps to what its slot holds, with the stack as the call left it. */
static void mark_lazy_targets(struct code_map *map)
{
	const struct section relocations = dynamic_table(map->file, DT_JMPREL, DT_PLTRELSZ);
	Elf64_Rela relocation;

	for (size_t i = 0; table_entry_at(relocations, i, &relocation, sizeof relocation); i++)
		if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_JUMP_SLOT)
			mark_words(map, bytes_up_to(map->file, relocation.r_offset, 8), CELL_FUNCTION);
}

void mark_declared_functions(struct code_map *map)
{
	mark_sections(map);
	map_mark(map, dynamic_value(map->file, DT_INIT), CELL_FUNCTION);
	map_mark(map, dynamic_value(map->file, DT_FINI), CELL_FUNCTION);
	mark_function_array(map, dynamic_table(map->file, DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ));
	mark_function_array(map, dynamic_table(map->file, DT_INIT_ARRAY, DT_INIT_ARRAYSZ));
	mark_function_array(map, dynamic_table(map->file, DT_FINI_ARRAY, DT_FINI_ARRAYSZ));
	mark_lazy_targets(map);
}

void mark_data_references(struct code_map *map)
{
	const struct image *file = map->file;
	const bool is_fixed = ((const Elf64_Ehdr *)(const void *)file->file)->e_type == ET_EXEC;
	const struct section relocations = dynamic_table(file, DT_RELA, DT_RELASZ);
	size_t room = file->file_size;
	Elf64_Rela relocation;

	for (size_t i = 0; table_entry_at(relocations, i, &relocation, sizeof relocation); i++)
		if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE)
			map_mark(map, (uint64_t)relocation.r_addend, CELL_REFERENCED);
	/* An address that needs no relocation, or has a packed one, stands in the data among other numbers. */
	for (size_t i = 0; i < file->segment_count; i++) {
		const Elf64_Phdr *segment = &file->segments[i];

		if (segment->p_type != PT_LOAD || !(is_fixed || segment->p_flags & PF_W) || segment->p_filesz > room)
			continue;
		room -= segment->p_filesz;
		mark_words(map, bytes_up_to(file, (segment->p_vaddr + 7) & ~UINT64_C(7), segment->p_filesz),
			   CELL_MENTIONED);
	}
}

/* Decoding is slow, so look first for bytes that could be a call or a lea to something unexplained. */
static bool may_refer_to_gap(struct code_map *map, struct section code)
{
	for (size_t i = 0; i + 5 <= code.size; i++) {
		int32_t distance;

		if (code.data[i] != 0xe8 && !(i && code.data[i - 1] == 0x8d && (code.data[i] & 0xc7) == 5))
			continue;
		memcpy(&distance, code.data + i + 1, sizeof distance);

		const struct cell *cell = map_cell(map, code.address + i + 5 + (uint64_t)(int64_t)distance);

		if (cell && !cell->shape && !(cell->flags & (CELL_FUNCTION | CELL_REFERENCED)))
			return true;
	}
	return false;
}

static void mark_operands(struct code_map *map, struct section code)
{
	struct instruction instruction;

	for (; code.size; code = bytes_after(code, instruction.length)) {
		instruction_decode(&instruction, code);
		if (instruction.flow == FLOW_INVALID) /* data: what follows may be decoded out of step */
			return;
		if (instruction.flow == FLOW_CALL && instruction.is_direct)
			map_mark(map, (uint64_t)instruction.immediate, CELL_FUNCTION);
		else if (instruction.operation == OP_ADDRESS && memory_is_fixed(&instruction.memory))
			map_mark(map, (uint64_t)instruction.memory.displacement, CELL_REFERENCED);
	}
}

void mark_code_references(struct code_map *map, const struct code_range *covered, size_t covered_count)
{
	size_t room = map->file->file_size;

	for (size_t i = 0; i < covered_count; i++) {
		const struct section code = bytes_up_to(map->file, covered[i].start, covered[i].end - covered[i].start);

		if (code.size > room)
			return;
		room -= code.size;
		if (may_refer_to_gap(map, code))
			mark_operands(map, code);
	}
}
