#include "target/core_target.h"

#include "target/state.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096, MOST_LIBRARIES = 4096 };

static int compare_mappings(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : !b->path - !a->path;
}

/* The segments say what may be executed, and the list of files says what is mapped. gcore leaves some segments out. */
struct target *core_target_open(struct core_file *core, struct catalog *catalog)
{
	struct target *target = target_open_dump(catalog, core->pid, core_file_memory, core);

	target_set_owner(target, core->user);
	if (core->mapping_count)
		qsort(core->mappings, core->mapping_count, sizeof *core->mappings, compare_mappings);
	for (size_t i = 0; i < core->mapping_count; i++) {
		struct mapping mapping = core->mappings[i];
		const struct mapping *covered = target_mapping_at(target, mapping.start);

		if (covered && covered->path && !mapping.path)
			continue;
		if (covered && !covered->path && covered->start == mapping.start)
			mapping.is_code = covered->is_code;
		if (core->vdso && mapping.start == core->vdso) {
			mapping.path = VDSO_NAME;
			mapping.is_code = true;
		}
		target_map(target, &mapping);
	}
	return target;
}

/* As the loader did. */
static void map_segments(struct target *target, const struct module_file *file, uint64_t bias)
{
	for (size_t i = 0; i < file->image.segment_count; i++) {
		const Elf64_Phdr *segment = &file->image.segments[i];
		const uint64_t start = segment->p_vaddr + bias, skipped = start % PAGE;

		if (segment->p_type == PT_LOAD)
			target_map(target, &(struct mapping){.start = start - skipped,
							     .end = start + segment->p_filesz,
							     .offset = segment->p_offset - skipped,
							     .path = file->path,
							     .is_code = segment->p_flags & PF_X});
	}
}

/* The address of the first struct link_map, or 0. */
static uint64_t first_library(struct target *target, const struct image *program, uint64_t bias)
{
	uint64_t debug[2]; /* the start of struct r_debug */
	Elf64_Dyn entry;

	for (size_t i = 0; i < program->segment_count; i++) {
		const Elf64_Phdr *segment = &program->segments[i];

		for (uint64_t at = 0;
		     segment->p_type == PT_DYNAMIC && at < segment->p_filesz &&
		     target_read(target, segment->p_vaddr + bias + at, &entry, sizeof entry) == sizeof entry;
		     at += sizeof entry)
			if (entry.d_tag == DT_DEBUG &&
			    target_read(target, entry.d_un.d_ptr, debug, sizeof debug) == sizeof debug)
				return debug[1];
	}
	return 0;
}

static void map_libraries(struct target *target, uint64_t address)
{
	struct {
		uint64_t bias, name, dynamic, next;
	} library;
	char path[PATH_MAX];

	for (size_t i = 0;
	     i < MOST_LIBRARIES && target_read(target, address, &library, sizeof library) == sizeof library;
	     i++, address = library.next) {
		path[target_read(target, library.name, path, sizeof path - 1)] = '\0';
		if (*path != '/')
			continue;

		const struct module_file *file = catalog_take(target->catalog, &(struct file_clues){.path = path}, -1);

		if (!file->error)
			map_segments(target, file, library.bias);
	}
}

int core_target_give_program(struct target *target, const struct core_file *core, const char *path)
{
	if (core->has_files)
		return target_give_file(target, core->entry, path);

	char *absolute = realpath(path, NULL);
	int error = -errno;
	const struct module_file *file =
		absolute ? catalog_take_only(target->catalog, &(struct file_clues){.path = absolute}, path, &error)
			 : NULL;

	free(absolute);
	if (!file)
		return error;

	const Elf64_Ehdr *header = fuw_image_header(file->image.file, file->image.file_size);
	const uint64_t bias = core->entry - header->e_entry;

	if (bias % PAGE || (bias && header->e_type == ET_EXEC))
		return -ESTALE;
	map_segments(target, file, bias);
	map_libraries(target, first_library(target, &file->image, bias));
	return target_give_file(target, core->entry, path);
}
