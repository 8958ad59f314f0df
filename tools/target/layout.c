#include "target/layout.h"

#include "common/memory.h"
#include "symbols/elf_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAPPINGS_OF_A_MODULE = 64, LARGEST_VDSO = 1 << 20, CHUNK = 1 << 16 };
#define LARGEST_REBUILT_FILE (UINT64_C(4) << 30)

static size_t read_file_head(uint8_t *head, const char *root, const char *path)
{
	char *full = format_string("%s%s", root, path);
	struct elf_file *file;
	size_t size = 0;

	if (fuw_elf_open(full, &file) == 0) {
		size = file->image.size < HEAD_BYTES ? file->image.size : HEAD_BYTES;
		memcpy(head, file->image.data, size);
		fuw_elf_close(file);
	}
	free(full);
	return size;
}

/* The module's start is that of its first segment's page, which is mapped from the start of the file. */
static bool place(struct layout *layout, size_t head_size, uint64_t start, uint64_t address)
{
	struct image *image = &layout->image;
	uint64_t low, high;

	if (!fuw_image_from_file(image, layout->head, head_size))
		return false;
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type != PT_LOAD)
			continue;
		image->bias = start - (segment->p_vaddr - segment->p_offset);
		fuw_image_span(image, &low, &high);
		layout->start = start;
		layout->end = high + image->bias;
		return address >= start && address < layout->end;
	}
	return false;
}

/* A file may also be mapped as data, and a small one has several segments in its first page. */
static bool segments_are_mapped(const struct layout *layout, const struct target *target)
{
	for (size_t i = 0; i < layout->image.segment_count; i++) {
		const Elf64_Phdr *segment = &layout->image.segments[i];
		const uint64_t address = segment->p_vaddr + layout->image.bias;
		const struct mapping *mapping = target_mapping_at(target, address);

		if (segment->p_type != PT_LOAD || !segment->p_filesz)
			continue;
		if (mapping && map_same_file(mapping, layout->first)) {
			if (address - mapping->start + mapping->offset != segment->p_offset)
				return false;
		} else if (!(segment->p_flags & PF_X)) { /* code is sometimes moved to huge pages */
			return false;
		}
	}
	return true;
}

/* Tools that edit ELF files may move the notes far from the headers, so each segment of them is read by itself. */
static void read_build_id(struct layout *layout, const struct target *target)
{
	uint8_t notes[HEAD_BYTES];

	layout->build_id_size = 0;
	for (size_t i = 0; i < layout->image.segment_count && !layout->build_id_size; i++) {
		const Elf64_Phdr *segment = &layout->image.segments[i];

		if (segment->p_type != PT_NOTE)
			continue;

		const size_t size = target_read(target, segment->p_vaddr + layout->image.bias, notes,
						segment->p_filesz < sizeof notes ? segment->p_filesz : sizeof notes);
		const Elf64_Phdr segments[] = {{.p_type = PT_LOAD, .p_flags = PF_R, .p_filesz = size},
					       {.p_type = PT_NOTE, .p_filesz = size}};
		const struct section id = fuw_image_build_id(
			&(struct image){.segments = segments, .segment_count = 2, .file = notes, .file_size = size});

		layout->build_id_size = (uint32_t)id.size;
		if (id.size)
			memcpy(layout->build_id, id.data, id.size);
	}
}

static bool starts_at(struct layout *layout, const struct target *target, const char *root, uint64_t address)
{
	size_t size = target_read(target, layout->first->start, layout->head, sizeof layout->head);

	layout->is_from_memory = size == sizeof layout->head;
	if (!layout->is_from_memory)
		size = read_file_head(layout->head, root, layout->first->path);
	return place(layout, size, layout->first->start, address) && segments_are_mapped(layout, target);
}

bool layout_find(struct layout *layout, const struct target *target, const char *root, uint64_t address)
{
	size_t at = target_mappings_up_to(target, address);
	const struct mapping *nearest = NULL;

	for (size_t steps = 0; at-- && steps < MAPPINGS_OF_A_MODULE; steps++) {
		layout->first = &target->mappings[at];
		if (!layout->first->path)
			continue;
		if (nearest && !map_same_file(nearest, layout->first))
			break;
		nearest = layout->first;
		if (!nearest->offset && starts_at(layout, target, root, address)) {
			read_build_id(layout, target);
			return true;
		}
	}
	return false;
}

bool layout_find_vdso(struct layout *layout, const struct target *target, uint64_t address)
{
	layout->first = NULL;
	layout->is_from_memory = true;
	if (!target->vdso || address - target->vdso >= LARGEST_VDSO ||
	    !place(layout, target_read(target, target->vdso, layout->head, sizeof layout->head), target->vdso, address))
		return false;
	read_build_id(layout, target);
	return true;
}

static bool copy_to_file(int fd, uint64_t offset, const struct target *target, uint64_t address, uint64_t size)
{
	static uint8_t chunk[CHUNK];

	if (offset > LARGEST_REBUILT_FILE || size > LARGEST_REBUILT_FILE)
		return false;
	for (uint64_t done = 0; done < size; done += CHUNK) {
		const size_t length = size - done < CHUNK ? size - done : CHUNK;

		if (target_read(target, address + done, chunk, length) != length ||
		    pwrite(fd, chunk, length, (off_t)(offset + done)) != (ssize_t)length)
			return false;
	}
	return true;
}

/* glibc's loader has added the bias to the addresses that lead to the symbols. */
static bool restore_dynamic(int fd, const struct layout *layout, const Elf64_Phdr *segment)
{
	Elf64_Dyn entry;

	for (uint64_t at = 0; at < segment->p_filesz; at += sizeof entry) {
		const off_t offset = (off_t)(segment->p_offset + at);

		if (pread(fd, &entry, sizeof entry, offset) != sizeof entry || entry.d_tag == DT_NULL)
			break;
		if ((entry.d_tag != DT_SYMTAB && entry.d_tag != DT_STRTAB && entry.d_tag != DT_HASH &&
		     entry.d_tag != DT_GNU_HASH) ||
		    entry.d_un.d_ptr < layout->start)
			continue;
		entry.d_un.d_ptr -= layout->image.bias;
		if (pwrite(fd, &entry, sizeof entry, offset) != sizeof entry)
			return false;
	}
	return true;
}

static bool write_segments(int fd, const struct layout *layout, const struct target *target)
{
	const struct image *image = &layout->image;
	Elf64_Ehdr header;

	/* The kernel maps all of the vDSO's file, section headers included. */
	memcpy(&header, layout->head, sizeof header);
	if (!layout->first && header.e_shoff < LARGEST_VDSO && header.e_shnum &&
	    copy_to_file(fd, 0, target, layout->start, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr)))
		return true;
	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == PT_LOAD &&
		    !copy_to_file(fd, image->segments[i].p_offset, target, image->segments[i].p_vaddr + image->bias,
				  image->segments[i].p_filesz))
			return false;
	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == PT_DYNAMIC && !restore_dynamic(fd, layout, &image->segments[i]))
			return false;
	header.e_shoff = 0;
	header.e_shnum = header.e_shstrndx = 0;
	return pwrite(fd, &header, sizeof header, 0) == sizeof header;
}

int layout_rebuild_file(const struct layout *layout, const struct target *target)
{
	const int fd = memfd_create("module", MFD_CLOEXEC);

	if (fd < 0 || write_segments(fd, layout, target))
		return fd;
	close(fd);
	return -1;
}
