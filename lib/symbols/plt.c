/* Linkers differ in the order and the size of stubs, so each is known by the pointer that it jumps through. */
#include "symbols/plt.h"

#include "symbols/shortage.h"

#include <limits.h>

enum { X86_STEP = 8, X86_LONGEST = 16, AARCH64_STEP = 4, AARCH64_LONGEST = 24 };

static bool is_stub_section(const struct elf_section *section)
{
	return section->header.sh_flags & SHF_EXECINSTR &&
	       (strncmp(section->name, ".plt", 4) == 0 || strcmp(section->name, ".iplt") == 0);
}

static bool skip_code(struct cursor *code, const char *bytes)
{
	const size_t size = strlen(bytes);

	return cursor_left(code) >= size && memcmp(code->at, bytes, size) == 0 && !cursor_take(code, size).failed;
}

static bool relocation_at(const struct elf_file *file, size_t section, uint64_t number, GElf_Rela *relocation)
{
	Elf_Data *data = fuw_checked(elf_getdata(elf_getscn(file->elf, section), NULL));

	return data && number < INT_MAX && gelf_getrela(data, (int)number, relocation);
}

/* Each gives the address of the pointer, if a stub starts at the cursor, or else 0. */
static uint64_t x86_slot(const struct elf_file *file, struct cursor code, uint64_t address)
{
	const uint8_t *start = code.at;
	const bool is_marked = skip_code(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */

	/* With marks, the part that binds the function on its first call lies apart, and only pushes a number. */
	if (is_marked && skip_code(&code, "\x68")) {
		const struct elf_section *section = fuw_elf_section(file, ".rela.plt");
		GElf_Rela relocation;

		return section && relocation_at(file, (size_t)(section - file->sections), cursor_unsigned(&code, 4),
						&relocation)
			       ? relocation.r_offset
			       : 0;
	}
	if (skip_code(&code, "\x41\xbb")) /* mold's mov $number, %r11d */
		cursor_take(&code, 4);
	skip_code(&code, "\xf2");	   /* bnd */
	if (!skip_code(&code, "\xff\x25")) /* jmp *distance(%rip) */
		return 0;

	const uint64_t distance = cursor_signed(&code, 4);

	return code.failed ? 0 : address + (uint64_t)(code.at - start) + distance;
}

static uint64_t aarch64_slot(struct cursor code, uint64_t address)
{
	uint64_t first = cursor_unsigned(&code, 4);

	if (first == 0xd503245f) { /* bti c */
		first = cursor_unsigned(&code, 4);
		address += 4;
	}

	const uint64_t second = cursor_unsigned(&code, 4);

	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((first & 0x9f00001f) != 0x90000010 || (second & 0xffc003ff) != 0xf9400211)
		return 0;
	return (address & ~UINT64_C(0xfff)) + (sign_extended((first >> 3 & 0x1ffffc) | (first >> 29 & 3), 21) << 12) +
	       (second >> 10 & 0xfff) * 8;
}

static bool fills_a_slot(const struct elf_file *file, uint64_t type)
{
	if (file->header.e_machine == EM_AARCH64)
		return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_IRELATIVE;
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE;
}

static void read_slots(struct plt *plt)
{
	const struct elf_file *file = plt->file;
	uint64_t room = file->image.size / sizeof(Elf64_Rela); /* sections of a damaged file may overlap */
	GElf_Rela relocation;

	plt->is_read = true;
	for (size_t i = 0; i < file->section_count; i++) {
		if (file->sections[i].header.sh_type != SHT_RELA || !(file->sections[i].header.sh_flags & SHF_ALLOC))
			continue;
		for (uint64_t number = 0; room && relocation_at(file, i, number, &relocation); number++, room--)
			if (fills_a_slot(file, GELF_R_TYPE(relocation.r_info)) &&
			    !fuw_range_add(&plt->slots, relocation.r_offset, relocation.r_offset + 1,
					   (uint64_t)i << 32 | number))
				break;
	}
	fuw_range_sort(&plt->slots, TIE_LOWEST_VALUE);
}

static bool read_callee(struct elf_file *file, const struct mapped_range *slot, struct plt_callee *callee)
{
	const size_t section = slot->value >> 32, symbols = file->sections[section].header.sh_link;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!relocation_at(file, section, (uint32_t)slot->value, &relocation))
		return false;

	const uint64_t number = GELF_R_SYM(relocation.r_info);

	*callee = (struct plt_callee){.resolver = (uint64_t)relocation.r_addend};
	if (!number)
		return true;
	if (symbols >= file->section_count || file->sections[symbols].header.sh_link >= file->section_count ||
	    number >= INT_MAX ||
	    !gelf_getsym(fuw_checked(elf_getdata(elf_getscn(file->elf, symbols), NULL)), (int)number, &symbol))
		return false;
	callee->name = fuw_string_at(fuw_elf_contents(file, &file->sections[file->sections[symbols].header.sh_link]),
				     symbol.st_name);
	return callee->name && *callee->name;
}

static bool callee_in(struct plt *plt, struct elf_section *section, uint64_t offset, struct plt_callee *callee)
{
	struct elf_file *file = plt->file;
	const bool is_x86 = file->header.e_machine == EM_X86_64;
	const uint64_t step = is_x86 ? X86_STEP : AARCH64_STEP, longest = is_x86 ? X86_LONGEST : AARCH64_LONGEST;
	const struct bytes stubs = fuw_elf_contents(file, section);

	if (!plt->is_read)
		read_slots(plt);
	for (uint64_t back = offset % step; back < longest && back <= offset; back += step) {
		const struct cursor code = cursor_at(stubs, offset - back);
		const uint64_t start = section->header.sh_addr + offset - back;
		const uint64_t pointer = is_x86 ? x86_slot(file, code, start) : aarch64_slot(code, start);
		const struct mapped_range *slot = pointer ? fuw_range_find(&plt->slots, pointer) : NULL;

		if (slot)
			return read_callee(file, slot, callee);
	}
	return false;
}

bool fuw_plt_callee(struct plt *plt, uint64_t address, struct plt_callee *callee)
{
	struct elf_file *file = plt->file;

	if (file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_AARCH64)
		return false;
	for (size_t i = 0; i < file->section_count; i++) {
		struct elf_section *section = &file->sections[i];
		const uint64_t offset = address - section->header.sh_addr;

		if (offset < section->header.sh_size && section->header.sh_type == SHT_PROGBITS &&
		    is_stub_section(section))
			return callee_in(plt, section, offset, callee);
	}
	return false;
}
