#include "target/layout.h"

#include <string.h>
#include <sys/mman.h>

enum { MAPPINGS_OF_A_MODULE = 64, HEAD_BYTES = 4096 };
#define LARGEST_REBUILT_FILE (UINT64_C(4) << 30)

/* Reads by position in the file, through the nearest mapping that shows it. Tools that edit ELF files move anything. */
static size_t read_mapped(const struct layout *layout, uint64_t offset, void *buffer, size_t size)
{
	const size_t own = (size_t)(layout->mapping - layout->mappings->at);

	for (size_t step = 0; step < 2 * MAPPINGS_OF_A_MODULE; step++) {
		const size_t at = step % 2 ? own - (step + 1) / 2 : own + step / 2;

		if (at >= layout->mappings->count)
			continue;

		const struct mapping *mapping = &layout->mappings->at[at];
		const uint64_t skipped = offset - mapping->offset;

		if (!map_same_file(mapping, layout->mapping) || skipped >= mapping->end - mapping->start)
			continue;

		const size_t got = layout->read(layout->read_arg, mapping->start + skipped, buffer, size);

		if (got)
			return got;
	}
	return 0;
}

static bool take_build_id(struct layout *layout, const uint8_t *notes, size_t size)
{
	const Elf64_Phdr segments[] = {{.p_type = PT_LOAD, .p_flags = PF_R, .p_filesz = size},
				       {.p_type = PT_NOTE, .p_filesz = size}};
	const struct section id = fuw_image_build_id(
		&(struct image){.segments = segments, .segment_count = 2, .file = notes, .file_size = size});

	layout->build_id.size = (uint8_t)id.size;
	if (id.size)
		memcpy(layout->build_id.bytes, id.data, id.size);
	return id.size != 0;
}

/* The kernel dumps only a module's first page. That holds the build id, even if the program headers have left it. */
static void search_build_id(struct layout *layout, const uint8_t *head, size_t size)
{
	static const uint8_t type_and_name[] = {NT_GNU_BUILD_ID, 0, 0, 0, 'G', 'N', 'U', 0};
	const size_t before = offsetof(Elf64_Nhdr, n_type);
	const uint8_t *found = memmem(head + before, size - before, type_and_name, sizeof type_and_name);

	if (found)
		take_build_id(layout, found - before, size - (size_t)(found - before - head));
}

void layout_read(struct layout *layout)
{
	_Alignas(8) uint8_t bytes[HEAD_BYTES];
	const size_t size = read_mapped(layout, 0, bytes, sizeof bytes);
	const Elf64_Ehdr *header = fuw_image_header(bytes, size);

	layout->is_other_data = !header && size >= sizeof *header;
	if (!header)
		return;
	layout->has_header = true;
	layout->header = *header;

	const size_t wanted = header->e_phnum * sizeof(Elf64_Phdr);

	if (wanted > sizeof layout->segments ||
	    read_mapped(layout, header->e_phoff, layout->segments, wanted) != wanted) {
		search_build_id(layout, bytes, size);
		return;
	}
	layout->image = (struct image){.segments = layout->segments, .segment_count = header->e_phnum};
	for (size_t i = 0; i < layout->image.segment_count; i++) {
		const Elf64_Phdr *segment = &layout->segments[i];
		const size_t length = segment->p_filesz < sizeof bytes ? segment->p_filesz : sizeof bytes;

		if (segment->p_type == PT_NOTE &&
		    take_build_id(layout, bytes, read_mapped(layout, segment->p_offset, bytes, length)))
			return;
	}
}

/* How many segments are mapped from the file where that bias puts them. The others may have been copied. */
static size_t count_confirmed(const struct mapping_list *mappings, const struct mapping *known,
			      const struct image *image, uint64_t bias)
{
	size_t confirmed = 0;

	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		const uint64_t address = segment->p_vaddr + bias;
		const struct mapping *mapping = mappings_find(mappings, address);

		if (segment->p_type != PT_LOAD || !segment->p_filesz)
			continue;
		if (!mapping)
			return 0;
		if (!map_same_file(mapping, known))
			continue;
		if (address - mapping->start + mapping->offset != segment->p_offset)
			return 0;
		confirmed++;
	}
	return confirmed;
}

/* One page of the file may belong to several segments, each with a mapping of its own. */
bool layout_bias(const struct mapping_list *mappings, const struct mapping *mapping, const struct image *image,
		 uint64_t *bias)
{
	size_t best = 0;

	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		const uint64_t candidate = mapping->start - mapping->offset - (segment->p_vaddr - segment->p_offset);

		if (segment->p_type != PT_LOAD || segment->p_offset + segment->p_filesz <= mapping->offset ||
		    segment->p_offset >= mapping->offset + (mapping->end - mapping->start))
			continue;

		const size_t confirmed = count_confirmed(mappings, mapping, image, candidate);

		if (confirmed > best) {
			best = confirmed;
			*bias = candidate;
		}
	}
	return best != 0;
}

/* A loader adds the bias to some entries, and fills in DT_DEBUG. What cannot be read counts as equal. */
static bool has_same_dynamic(const struct layout *layout, const struct image *file, uint64_t bias)
{
	Elf64_Dyn stored, loaded;

	for (size_t i = 0; i < file->segment_count; i++) {
		if (file->segments[i].p_type != PT_DYNAMIC)
			continue;

		const uint64_t address = file->segments[i].p_vaddr;
		const struct section entries = fuw_image_bytes_at(file, address);

		for (size_t at = 0; at + sizeof stored <= entries.size; at += sizeof stored) {
			memcpy(&stored, entries.data + at, sizeof stored);
			if (stored.d_tag == DT_NULL || layout->read(layout->read_arg, address + bias + at, &loaded,
								    sizeof loaded) != sizeof loaded)
				break;

			const uint64_t change = loaded.d_un.d_val - stored.d_un.d_val;

			if (loaded.d_tag != stored.d_tag || (change && change != bias && stored.d_tag != DT_DEBUG))
				return false;
		}
		break;
	}
	return true;
}

/* Any mapping may confirm it: a runtime may map a part of its own code a second time. */
bool layout_allows_file(const struct layout *layout, const struct image *file)
{
	const struct mapping_list *mappings = layout->mappings;
	uint64_t bias;

	for (const struct mapping *mapping = mappings->at; mapping < mappings->at + mappings->count; mapping++)
		if (map_same_file(mapping, layout->mapping) && layout_bias(mappings, mapping, file, &bias) &&
		    has_same_dynamic(layout, file, bias))
			return true;
	return false;
}

/* glibc's loader has added the bias to the addresses that lead to the symbols. */
static void restore_dynamic(uint8_t *file, size_t size, const Elf64_Phdr *segment, uint64_t bias)
{
	Elf64_Dyn entry;

	if (segment->p_offset > size || segment->p_filesz > size - segment->p_offset)
		return;
	for (uint64_t at = 0; at + sizeof entry <= segment->p_filesz; at += sizeof entry) {
		memcpy(&entry, file + segment->p_offset + at, sizeof entry);
		if (entry.d_tag == DT_NULL)
			break;
		if ((entry.d_tag != DT_SYMTAB && entry.d_tag != DT_STRTAB && entry.d_tag != DT_HASH &&
		     entry.d_tag != DT_GNU_HASH) ||
		    entry.d_un.d_ptr < bias)
			continue;
		entry.d_un.d_ptr -= bias;
		memcpy(file + segment->p_offset + at, &entry, sizeof entry);
	}
}

static bool copy_segments(const struct layout *layout, uint64_t bias, uint8_t *file, size_t size)
{
	const struct image *image = &layout->image;
	Elf64_Ehdr header = layout->header;

	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD &&
		    layout->read(layout->read_arg, segment->p_vaddr + bias, file + segment->p_offset,
				 segment->p_filesz) != segment->p_filesz)
			return false;
	}
	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == PT_DYNAMIC)
			restore_dynamic(file, size, &image->segments[i], bias);
	header.e_shoff = 0;
	header.e_shnum = header.e_shstrndx = 0;
	memcpy(file, &header, sizeof header);
	return true;
}

/* 0 if it is too large. */
static size_t loaded_size(const struct image *image)
{
	size_t size = sizeof(Elf64_Ehdr);

	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_offset > LARGEST_REBUILT_FILE || segment->p_filesz > LARGEST_REBUILT_FILE)
			return 0;
		if (segment->p_offset + segment->p_filesz > size)
			size = segment->p_offset + segment->p_filesz;
	}
	return size;
}

void *layout_rebuild_file(const struct layout *layout, size_t *size)
{
	const struct mapping *mapping = layout->mapping;
	/* The kernel maps all of the vDSO's file, section headers included. */
	const bool is_whole = strcmp(mapping->path, VDSO_NAME) == 0;
	uint64_t bias;

	if (!layout_bias(layout->mappings, mapping, &layout->image, &bias))
		return NULL;
	*size = is_whole ? mapping->end - mapping->start : loaded_size(&layout->image);

	void *file = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (file == MAP_FAILED)
		return NULL;
	if (is_whole ? layout->read(layout->read_arg, mapping->start, file, *size) == *size
		     : copy_segments(layout, bias, file, *size))
		return file;
	munmap(file, *size);
	return NULL;
}
