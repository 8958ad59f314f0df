#include "core/image/image.h"

#include "core/base/hash.h"

#include <string.h>

static bool file_holds(const struct image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->file_size && size <= image->file_size - offset;
}

const Elf64_Ehdr *fuw_image_header(const void *bytes, size_t size)
{
	const Elf64_Ehdr *header = bytes;

	if (size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    (header->e_phnum && header->e_phentsize != sizeof(Elf64_Phdr)) || header->e_phoff % 8)
		return NULL;
	return header;
}

bool fuw_image_from_file(struct image *image, const void *file, size_t size)
{
	const Elf64_Ehdr *header = fuw_image_header(file, size);

	if (!header)
		return false;
	*image = (struct image){
		.file = file, .file_size = size, .segment_count = header->e_phnum, .elf_machine = header->e_machine};
	if (!file_holds(image, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)))
		return false;
	image->segments = (const Elf64_Phdr *)(const void *)(image->file + header->e_phoff);
	return true;
}

static const Elf64_Phdr *segment_at(const struct image *image, uint64_t address, uint32_t flag)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & flag &&
		    address - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return NULL;
}

struct section fuw_image_bytes_at(const struct image *image, uint64_t address)
{
	/* In memory, reading code that is execute-only may fault. */
	const Elf64_Phdr *segment = segment_at(image, address, image->file ? PF_R | PF_X : PF_R);

	if (!segment || (image->file && !file_holds(image, segment->p_offset, segment->p_filesz)))
		return (struct section){0};

	const uint64_t offset = address - segment->p_vaddr, loaded = address + image->bias;

	return (struct section){image->file ? image->file + segment->p_offset + offset : (const uint8_t *)loaded,
				segment->p_filesz - offset, loaded};
}

static struct section bytes_within(const struct image *image, uint64_t address, uint64_t size)
{
	struct section bytes = fuw_image_bytes_at(image, address);

	if (bytes.size < size)
		return (struct section){0};
	bytes.size = size;
	return bytes;
}

bool fuw_image_is_code(const struct image *image, uint64_t address)
{
	return segment_at(image, address, PF_X) != NULL;
}

static struct section whole_code(const struct image *image, const Elf64_Phdr *segment)
{
	if (!image->file && !(segment->p_flags & PF_R))
		return (struct section){NULL, segment->p_filesz, segment->p_vaddr + image->bias};
	return fuw_image_bytes_at(image, segment->p_vaddr);
}

struct section fuw_image_code_around(const struct image *image, uint64_t address)
{
	const Elf64_Phdr *segment = segment_at(image, address, PF_X);

	return segment ? whole_code(image, segment) : (struct section){0};
}

struct section fuw_image_first_code(const struct image *image)
{
	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == PT_LOAD && image->segments[i].p_flags & PF_X)
			return whole_code(image, &image->segments[i]);
	return (struct section){0};
}

void fuw_image_span(const struct image *image, uint64_t *start, uint64_t *end)
{
	*start = UINT64_MAX;
	*end = 0;
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_vaddr < *start)
			*start = segment->p_vaddr;
		if (segment->p_vaddr + segment->p_memsz > *end)
			*end = segment->p_vaddr + segment->p_memsz;
	}
	if (*start > *end)
		*start = *end;
}

static uint64_t padded(uint64_t size)
{
	return (size + 3) & ~(uint64_t)3;
}

/* Steps by 4 bytes whatever the segment's alignment says: mold puts notes of both alignments in one segment. */
static struct section find_note(const struct image *image, const char *name, uint32_t name_size, uint32_t type)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type != PT_NOTE)
			continue;

		const struct section notes = bytes_within(image, segment->p_vaddr, segment->p_filesz);
		Elf64_Nhdr note;

		for (uint64_t at = 0; at + sizeof note <= notes.size;) {
			memcpy(&note, notes.data + at, sizeof note);
			if (!note.n_namesz) { /* padding before a note of stricter alignment */
				at += 4;
				continue;
			}

			const uint64_t descriptor = at + sizeof note + padded(note.n_namesz);

			if (descriptor + note.n_descsz > notes.size)
				break;
			if (note.n_type == type && note.n_namesz == name_size &&
			    memcmp(notes.data + at + sizeof note, name, name_size) == 0)
				return (struct section){notes.data + descriptor, note.n_descsz,
							notes.address + descriptor};
			at = descriptor + padded(note.n_descsz);
		}
	}
	return (struct section){0};
}

struct section fuw_image_build_id(const struct image *image)
{
	const struct section id = find_note(image, "GNU", sizeof "GNU", NT_GNU_BUILD_ID);

	return id.size <= FUW_BUILD_ID_MAX ? id : (struct section){0};
}

struct section fuw_image_embedded_table(const struct image *image)
{
	const struct section descriptor = find_note(image, TABLE_NOTE_NAME, sizeof TABLE_NOTE_NAME, TABLE_NOTE_TYPE);
	struct table_note note;

	if (descriptor.size < sizeof note)
		return (struct section){0};
	memcpy(&note, descriptor.data, sizeof note);
	return bytes_within(image, descriptor.address - image->bias + (uint64_t)note.offset, note.size);
}

static uint64_t hash_outside(uint64_t hash, struct section bytes, struct section hole)
{
	const uint64_t before = hole.address - bytes.address;

	if (hole.size && before < bytes.size && hole.size <= bytes.size - before) {
		hash = fuw_hash(bytes.data, before, hash);
		bytes.data += before + hole.size;
		bytes.size -= before + hole.size;
	}
	return fuw_hash(bytes.data, bytes.size, hash);
}

/* Covers every read-only segment, without the headers (strip rewrites them) and the table that holds the result. */
static uint64_t hash_contents(const struct image *image)
{
	const uint64_t headers = sizeof(Elf64_Ehdr) + image->segment_count * sizeof(Elf64_Phdr);
	const struct section table = fuw_image_embedded_table(image);
	uint64_t hash = 0;

	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		const uint64_t skipped = segment->p_offset ? 0 : headers;

		if (segment->p_type != PT_LOAD || segment->p_filesz <= skipped ||
		    (segment->p_flags & (PF_W | PF_X)) == PF_W)
			continue;

		/* What cannot be read in memory must not count in the file either. */
		const struct section bytes = segment->p_flags & PF_R ? bytes_within(image, segment->p_vaddr + skipped,
										    segment->p_filesz - skipped)
								     : (struct section){0};

		hash = hash_outside(hash ^ segment->p_vaddr, bytes, table);
	}
	return hash;
}

void fuw_image_identity(const struct image *image, struct identity *identity)
{
	const struct section id = fuw_image_build_id(image);

	*identity = (struct identity){.is_build_id = id.size != 0};
	if (id.size) {
		identity->size = (uint8_t)id.size;
		memcpy(identity->bytes, id.data, id.size);
		return;
	}

	const uint64_t hash = hash_contents(image);

	identity->size = sizeof hash;
	memcpy(identity->bytes, &hash, sizeof hash);
}

bool fuw_image_cfi(const struct image *image, struct cfi *cfi)
{
	*cfi = (struct cfi){.elf_machine = image->elf_machine};
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type != PT_GNU_EH_FRAME)
			continue;

		const uint64_t frames =
			fuw_cfi_read_header(cfi, bytes_within(image, segment->p_vaddr, segment->p_filesz));

		if (frames)
			cfi->frames = fuw_image_bytes_at(image, frames - image->bias);
		break;
	}
	return cfi->frames.size != 0;
}

/* Up to the terminator. Without one, this runs on into other constant data. */
static size_t frames_size(struct section frames)
{
	size_t size = 0;

	for (uint32_t length; frames.size - size >= sizeof length; size += sizeof length + length) {
		memcpy(&length, frames.data + size, sizeof length);
		if (!length || length > frames.size - size - sizeof length)
			break;
	}
	return size;
}

uint64_t fuw_image_fingerprint(const struct image *image)
{
	uint64_t hash = 0;
	struct cfi cfi;

	/* Not the code itself: a debugger or a probe may have changed that. patchelf can move a segment's start. */
	for (size_t i = 0; i < image->segment_count; i++) {
		const uint64_t end = image->segments[i].p_vaddr + image->segments[i].p_filesz;

		if (image->segments[i].p_type == PT_LOAD && (image->segments[i].p_flags & (PF_X | PF_W)) == PF_X)
			hash = fuw_hash(&end, sizeof end, hash);
	}
	/* Unwind data that can be written may have been relocated. */
	if (!fuw_image_cfi(image, &cfi) || segment_at(image, cfi.frames.address - image->bias, PF_W))
		return hash << 2 | FINGERPRINT_IS_SET;
	hash = fuw_hash(cfi.frames.data, frames_size(cfi.frames), hash ^ (cfi.frames.address - image->bias));
	return hash << 2 | FINGERPRINT_IS_SET | FINGERPRINT_HAS_CFI;
}

const Elf64_Shdr *fuw_image_sections(const struct image *image, size_t *count)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)(const void *)image->file;

	*count = 0;
	if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shoff % 8 ||
	    !file_holds(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
		return NULL;
	*count = header->e_shnum;
	return (const Elf64_Shdr *)(const void *)(image->file + header->e_shoff);
}

const Elf64_Shdr *fuw_image_section_named(const struct image *image, const char *name)
{
	size_t count;
	const Elf64_Shdr *sections = fuw_image_sections(image, &count);
	const size_t names_at = ((const Elf64_Ehdr *)(const void *)image->file)->e_shstrndx;
	const size_t name_size = strlen(name) + 1;

	if (names_at >= count || !file_holds(image, sections[names_at].sh_offset, sections[names_at].sh_size))
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (sections[i].sh_name + name_size <= sections[names_at].sh_size &&
		    memcmp(image->file + sections[names_at].sh_offset + sections[i].sh_name, name, name_size) == 0)
			return &sections[i];
	return NULL;
}

bool fuw_image_find_section(const struct image *image, const char *name, uint64_t *address, uint64_t *size)
{
	const Elf64_Shdr *section = fuw_image_section_named(image, name);

	if (!section || !(section->sh_flags & SHF_ALLOC))
		return false;
	*address = section->sh_addr;
	*size = section->sh_size;
	return true;
}

bool fuw_image_symbols(const struct image *image, uint32_t type, struct symbol_list *list)
{
	size_t count;
	const Elf64_Shdr *sections = fuw_image_sections(image, &count);

	*list = (struct symbol_list){0};
	for (size_t i = 0; i < count; i++) {
		const Elf64_Shdr *table = &sections[i];

		if (table->sh_type != type || table->sh_link >= count)
			continue;

		const Elf64_Shdr *names = &sections[table->sh_link];

		if (table->sh_offset % 8 || !file_holds(image, table->sh_offset, table->sh_size) || !names->sh_size ||
		    !file_holds(image, names->sh_offset, names->sh_size) ||
		    image->file[names->sh_offset + names->sh_size - 1])
			return false;
		*list = (struct symbol_list){(const Elf64_Sym *)(const void *)(image->file + table->sh_offset),
					     table->sh_size / sizeof(Elf64_Sym),
					     (const char *)image->file + names->sh_offset, names->sh_size};
		return true;
	}
	return false;
}
