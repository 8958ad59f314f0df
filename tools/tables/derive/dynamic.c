#include "tables/derive/dynamic.h"

#include <string.h>

enum { LONGEST_NAME = 4096 };

static const Elf64_Phdr *segment_of_type(const struct image *file, uint32_t type)
{
	for (size_t i = 0; i < file->segment_count; i++)
		if (file->segments[i].p_type == type)
			return &file->segments[i];
	return NULL;
}

bool table_entry_at(struct section table, uint64_t position, void *entry, size_t size)
{
	if (position >= table.size / size)
		return false;
	memcpy(entry, table.data + position * size, size);
	return true;
}

uint64_t dynamic_value(const struct image *file, int64_t tag)
{
	const Elf64_Phdr *segment = segment_of_type(file, PT_DYNAMIC);

	if (!segment)
		return 0;

	const struct section entries = bytes_up_to(file, segment->p_vaddr, segment->p_filesz);
	Elf64_Dyn entry;

	for (size_t i = 0; table_entry_at(entries, i, &entry, sizeof entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	return 0;
}

struct section dynamic_table(const struct image *file, int64_t address_tag, int64_t size_tag)
{
	const uint64_t address = dynamic_value(file, address_tag);

	return address ? bytes_up_to(file, address, dynamic_value(file, size_tag)) : (struct section){0};
}

const char *short_name_at(struct section strings, uint64_t offset)
{
	if (offset >= strings.size)
		return "";

	const size_t left = strings.size - offset;

	return memchr(strings.data + offset, 0, left < LONGEST_NAME ? left : LONGEST_NAME)
		       ? (const char *)strings.data + offset
		       : "";
}

/* Older linkers give every library the start of its code as an entry point. A loader needs no other library. */
uint64_t program_entry(const struct image *file)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)(const void *)file->file;

	if (header->e_type == ET_EXEC || segment_of_type(file, PT_INTERP) || !dynamic_value(file, DT_NEEDED))
		return header->e_entry;
	return 0;
}
