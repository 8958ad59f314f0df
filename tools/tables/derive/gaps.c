#include "tables/derive/gaps.h"

#include "common/memory.h"

#include <stdlib.h>

const Elf64_Shdr *section_headers(const struct image *file, size_t *count)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)(const void *)file->file;

	*count = 0;
	if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shoff % 8 || header->e_shoff > file->file_size ||
	    header->e_shnum * sizeof(Elf64_Shdr) > file->file_size - header->e_shoff)
		return NULL;
	*count = header->e_shnum;
	return (const Elf64_Shdr *)(const void *)(file->file + header->e_shoff);
}

struct section bytes_up_to(const struct image *file, uint64_t address, uint64_t size)
{
	struct section bytes = fuw_image_bytes_at(file, address);

	if (size > UINT64_MAX - address)
		size = UINT64_MAX - address;
	if (bytes.size > size)
		bytes.size = size;
	return bytes;
}

static int by_address(const void *left, const void *right)
{
	const struct section *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->size < b->size) - (a->size > b->size);
}

/* Sections where there are any, since an executable segment may hold read-only data too. */
static struct section *find_code(const struct image *file, size_t *count)
{
	size_t section_count;
	const Elf64_Shdr *sections = section_headers(file, &section_count);
	struct section *code = allocate(section_count + file->segment_count, sizeof *code);

	*count = 0;
	for (size_t i = 0; i < section_count; i++)
		if (sections[i].sh_flags & SHF_EXECINSTR && sections[i].sh_type == SHT_PROGBITS &&
		    fuw_image_is_code(file, sections[i].sh_addr))
			code[(*count)++] = bytes_up_to(file, sections[i].sh_addr, sections[i].sh_size);
	for (size_t i = 0, from_sections = *count; !from_sections && i < file->segment_count; i++)
		if (file->segments[i].p_type == PT_LOAD && (file->segments[i].p_flags & (PF_R | PF_X)) == (PF_R | PF_X))
			code[(*count)++] = bytes_up_to(file, file->segments[i].p_vaddr, file->segments[i].p_filesz);
	qsort(code, *count, sizeof *code, by_address);
	return code;
}

struct section *find_gaps(const struct image *file, const struct code_range *covered, size_t covered_count,
			  size_t *gap_count)
{
	size_t code_count, next = 0, room = file->file_size;
	struct section *code = find_code(file, &code_count);
	struct section *gaps = allocate(code_count + covered_count, sizeof *gaps);
	uint64_t at = 0;

	*gap_count = 0;
	for (size_t i = 0; i < code_count && code[i].size <= room; i++) {
		const uint64_t end = code[i].address + code[i].size;

		room -= code[i].size;
		if (at < code[i].address)
			at = code[i].address;
		while (at < end) {
			if (next < covered_count && covered[next].start <= at) {
				at = covered[next].end > at ? covered[next].end : at;
				next++;
				continue;
			}

			const uint64_t stop =
				next < covered_count && covered[next].start < end ? covered[next].start : end;

			gaps[(*gap_count)++] = (struct section){code[i].data + (at - code[i].address), stop - at, at};
			at = stop;
		}
	}
	free(code);
	return gaps;
}
