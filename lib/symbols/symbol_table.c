#include "symbols/symbol_table.h"

#include "symbols/shortage.h"

#include <limits.h>
#include <string.h>

static Elf_Data *bytes_at(const struct elf_file *file, uint64_t address, uint64_t size, Elf_Type type)
{
	const struct bytes found = fuw_elf_bytes_at(file, address);

	return size && size <= found.size
		       ? fuw_checked(elf_getdata_rawchunk(file->elf, found.data - file->image.data, size, type))
		       : NULL;
}

/* The last symbol ends the chain that starts last. */
static uint64_t count_by_gnu_hash(const struct elf_file *file, uint64_t address)
{
	struct cursor hash = cursor_at(fuw_elf_bytes_at(file, address), 0);
	const uint64_t bucket_count = cursor_unsigned(&hash, 4), first = cursor_unsigned(&hash, 4);
	const uint64_t filter_size = cursor_unsigned(&hash, 4) * gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT);
	uint64_t last = 0;

	cursor_take(&hash, 4 + filter_size);
	for (struct cursor buckets = cursor_take(&hash, 4 * bucket_count); cursor_left(&buckets);) {
		const uint64_t start = cursor_unsigned(&buckets, 4);

		last = start > last ? start : last;
	}
	if (last < first)
		return 0;
	for (cursor_take(&hash, 4 * (last - first)); !(cursor_unsigned(&hash, 4) & 1); last++)
		if (hash.failed)
			return 0;
	return last + 1;
}

/* A file without section headers still says where its dynamic symbols are. libelf does not look there. */
static void find_by_segments(struct symbol_table *table)
{
	const struct elf_file *file = table->file;
	uint64_t value[DT_STRSZ + 1] = {0}, gnu_hash = 0;
	Elf_Data *dynamic = NULL;
	GElf_Phdr segment;
	GElf_Dyn entry;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_DYNAMIC)
			dynamic = fuw_checked(elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset,
								   segment.p_filesz, ELF_T_DYN));
	for (int i = 0; dynamic && gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++)
		if ((uint64_t)entry.d_tag <= DT_STRSZ)
			value[entry.d_tag] = entry.d_un.d_val;
		else if (entry.d_tag == DT_GNU_HASH)
			gnu_hash = entry.d_un.d_ptr;

	/* The older hash table says how many symbols there are. */
	const Elf_Data *hash = value[DT_HASH] ? bytes_at(file, value[DT_HASH], 8, ELF_T_WORD) : NULL;
	const Elf_Data *names = value[DT_STRTAB] ? bytes_at(file, value[DT_STRTAB], value[DT_STRSZ], ELF_T_BYTE) : NULL;
	const uint64_t count = hash	  ? ((const uint32_t *)hash->d_buf)[1]
			       : gnu_hash ? count_by_gnu_hash(file, gnu_hash)
					  : 0;
	const uint64_t size = gelf_fsize(file->elf, ELF_T_SYM, count, EV_CURRENT);

	if (names && value[DT_SYMTAB]) {
		table->symbols = bytes_at(file, value[DT_SYMTAB], size, ELF_T_SYM);
		table->names = (struct bytes){names->d_buf, names->d_size};
	}
}

static void find_by_section(struct symbol_table *table, uint32_t type)
{
	struct elf_file *file = table->file;

	for (size_t i = 0; i < file->section_count && !table->symbols; i++) {
		const GElf_Shdr *header = &file->sections[i].header;

		if (header->sh_type == type && header->sh_link < file->section_count) {
			table->symbols = fuw_checked(elf_getdata(elf_getscn(file->elf, i), NULL));
			table->names = fuw_elf_contents(file, &file->sections[header->sh_link]);
		}
	}
}

static const char *name_of(const struct symbol_table *table, const GElf_Sym *symbol)
{
	const char *name = fuw_string_at(table->names, symbol->st_name);

	return name && *name ? name : NULL;
}

static bool has_address(const struct elf_file *file, const GElf_Sym *symbol)
{
	const int type = GELF_ST_TYPE(symbol->st_info);
	const bool is_loaded = symbol->st_shndx < file->section_count && symbol->st_shndx != SHN_XINDEX
				       ? file->sections[symbol->st_shndx].header.sh_flags & SHF_ALLOC
				       : symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS;

	return is_loaded && (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE || type == STT_OBJECT);
}

/* Of the symbols of size 0 at one address, a function's is taken before a mere label. */
static bool add_symbol(struct symbol_table *table, const GElf_Sym *symbol, uint64_t number)
{
	const int type = GELF_ST_TYPE(symbol->st_info);

	if (symbol->st_size)
		return fuw_range_add(&table->map, symbol->st_value, symbol->st_value + symbol->st_size, number);

	const char *name = name_of(table, symbol);

	/* AArch64's "$x" marks code, and the linker's "__start_NAME" a section. */
	if (!name || *name == '$' || *name == '.' || type == STT_OBJECT ||
	    (type == STT_NOTYPE && (strncmp(name, "__start_", 8) == 0 || strncmp(name, "__stop_", 7) == 0)))
		return true;
	return fuw_range_add(&table->labels, symbol->st_value, symbol->st_value + 1,
			     (uint64_t)(type != STT_NOTYPE) << 32 | number);
}

void fuw_symbol_table_free(struct symbol_table *table)
{
	fuw_range_clear(&table->map);
	fuw_range_clear(&table->labels);
}

static void read_table(struct symbol_table *table)
{
	GElf_Sym symbol;

	if (table->is_read || !table->file)
		return;
	table->is_read = true;
	find_by_section(table, SHT_SYMTAB);
	find_by_section(table, SHT_DYNSYM);
	if (!table->file->section_count)
		find_by_segments(table);
	for (int i = 1; table->symbols && i < INT_MAX && gelf_getsym(table->symbols, i, &symbol); i++) {
		table->has_local_functions |= symbol.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC);
		/* With some symbols missing, an address could get the name of one around it. */
		if (has_address(table->file, &symbol) && symbol.st_name && !add_symbol(table, &symbol, (uint64_t)i)) {
			fuw_symbol_table_free(table);
			return;
		}
	}
	/* Of several names the last is taken, as llvm-symbolizer does. Global names come after local ones. */
	fuw_range_sort(&table->map, TIE_HIGHEST_VALUE);
	fuw_range_sort(&table->labels, TIE_HIGHEST_VALUE);
}

static const char *name_in(struct symbol_table *table, const struct range_map *map, uint64_t address)
{
	GElf_Sym symbol;

	read_table(table);

	const struct mapped_range *range = fuw_range_find(map, address);

	return range && gelf_getsym(table->symbols, (int)(range->value & INT_MAX), &symbol) ? name_of(table, &symbol)
											    : NULL;
}

const char *fuw_symbol_at(struct symbol_table *table, uint64_t address)
{
	return name_in(table, &table->map, address);
}

const char *fuw_label_at(struct symbol_table *table, uint64_t address)
{
	return name_in(table, &table->labels, address);
}

bool fuw_symbol_named(struct symbol_table *table, const char *name, uint64_t page_offset, uint64_t *address)
{
	const size_t length = strlen(name);
	bool found = false;
	GElf_Sym symbol;

	read_table(table);
	for (int i = 1; table->symbols && i < INT_MAX && gelf_getsym(table->symbols, i, &symbol); i++) {
		if (symbol.st_value % SMALLEST_PAGE != page_offset || !has_address(table->file, &symbol))
			continue;

		const char *candidate = name_of(table, &symbol);

		if (!candidate || strcspn(candidate, "@") != length || strncasecmp(candidate, name, length) != 0)
			continue;
		if (found && *address != symbol.st_value)
			return false;
		found = true;
		*address = symbol.st_value;
	}
	return found;
}
