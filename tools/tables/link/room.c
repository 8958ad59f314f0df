#include "tables/link/room.h"

#include "core/image/image.h"

#include <stddef.h>

enum section_index { NOTE = 1, RELOCATIONS, ROOM, PROPERTIES, STACK, SYMBOLS, NAMES, SECTION_COUNT };
enum { ROOM_SYMBOL = 1, SYMBOL_COUNT, ROOM_ALIGNMENT = 64 };

#define SECTION_NAME(field, text) char field[sizeof(text)];
#define SECTION_TEXT(field, text) .field = text,
#define SECTION_NAMES(each)                                                                                     \
	each(none, "") each(note, ".note.fastunwind") each(relocations, ".rela.note.fastunwind")                \
		each(room, ".fastunwind") each(properties, ".note.gnu.property") each(stack, ".note.GNU-stack") \
			each(symbols, ".symtab") each(names, ".strtab")

struct names {
	SECTION_NAMES(SECTION_NAME)
};

/* The whole file, up to the room's first bytes. */
struct object {
	Elf64_Ehdr header;
	Elf64_Shdr sections[SECTION_COUNT];
	Elf64_Sym symbols[SYMBOL_COUNT];
	Elf64_Rela relocations;
	struct {
		Elf64_Nhdr header;
		char name[4];
		uint32_t type, size, features, padding;
	} properties;
	struct object_note {
		Elf64_Nhdr header;
		char name[(sizeof TABLE_NOTE_NAME + 3) / 4 * 4];
		struct table_note table;
	} note;
	struct names names;
	_Alignas(ROOM_ALIGNMENT) char room[ROOM_ALIGNMENT];
};

#define PLACE(field)                                                                           \
	.sh_name = offsetof(struct names, field), .sh_offset = offsetof(struct object, field), \
	.sh_size = sizeof(((struct object *)0)->field)

static const struct object blank = {
	.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
		   .e_type = ET_REL,
		   .e_version = EV_CURRENT,
		   .e_shoff = offsetof(struct object, sections),
		   .e_ehsize = sizeof(Elf64_Ehdr),
		   .e_shentsize = sizeof(Elf64_Shdr),
		   .e_shnum = SECTION_COUNT,
		   .e_shstrndx = NAMES},
	.sections[NOTE] = {PLACE(note), .sh_type = SHT_NOTE, .sh_flags = SHF_ALLOC, .sh_addralign = 4},
	.sections[RELOCATIONS] = {PLACE(relocations), .sh_type = SHT_RELA, .sh_flags = SHF_INFO_LINK,
				  .sh_link = SYMBOLS, .sh_info = NOTE, .sh_addralign = 8,
				  .sh_entsize = sizeof(Elf64_Rela)},
	.sections[ROOM] = {PLACE(room), .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC, .sh_addralign = ROOM_ALIGNMENT},
	/* Without these two, the output would lose its branch protection and get an executable stack. */
	.sections[PROPERTIES] = {PLACE(properties), .sh_type = SHT_NOTE, .sh_flags = SHF_ALLOC, .sh_addralign = 8},
	.sections[STACK] = {.sh_name = offsetof(struct names, stack), .sh_type = SHT_PROGBITS, .sh_addralign = 1},
	.sections[SYMBOLS] = {PLACE(symbols), .sh_type = SHT_SYMTAB, .sh_link = NAMES, .sh_info = SYMBOL_COUNT,
			      .sh_addralign = 8, .sh_entsize = sizeof(Elf64_Sym)},
	.sections[NAMES] = {PLACE(names), .sh_type = SHT_STRTAB, .sh_addralign = 1},
	.symbols[ROOM_SYMBOL] = {.st_info = ELF64_ST_INFO(STB_LOCAL, STT_SECTION), .st_shndx = ROOM},
	.relocations.r_offset = offsetof(struct object_note, table.offset),
	.properties = {{sizeof "GNU", 4 * sizeof(uint32_t), NT_GNU_PROPERTY_TYPE_0}, "GNU", .size = sizeof(uint32_t)},
	.note = {{sizeof TABLE_NOTE_NAME, sizeof(struct table_note), TABLE_NOTE_TYPE}, TABLE_NOTE_NAME, {0, 0}},
	.names = {SECTION_NAMES(SECTION_TEXT)},
	.room = ROOM_MARK,
};

void room_write_object(FILE *stream, uint16_t elf_machine, uint32_t size)
{
	/* The object has no code, so it allows IBT and SHSTK, or BTI, PAC and GCS. The other objects decide. */
	enum { X86_FEATURES = 3, AARCH64_FEATURES = 7 };
	const bool is_x86 = elf_machine == EM_X86_64;
	struct object object = blank;

	object.header.e_machine = elf_machine;
	object.relocations.r_info = ELF64_R_INFO(ROOM_SYMBOL, is_x86 ? R_X86_64_PC32 : R_AARCH64_PREL32);
	object.properties.type = is_x86 ? GNU_PROPERTY_X86_FEATURE_1_AND : GNU_PROPERTY_AARCH64_FEATURE_1_AND;
	object.properties.features = is_x86 ? X86_FEATURES : AARCH64_FEATURES;
	object.sections[ROOM].sh_size = object.note.table.size = size;
	fwrite(&object, sizeof object, 1, stream);
	for (size_t written = sizeof object.room; written < size; written++)
		putc_unlocked(0, stream);
}
