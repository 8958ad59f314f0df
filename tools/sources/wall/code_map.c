#include "sources/wall/code_map.h"

#include "core/base/sleep.h"
#include "preload/common/protocol.h"
#include "target/maps.h"

#include <stdlib.h>
#include <unistd.h>

void code_map_refresh(struct code_map *map, struct code_files *files, int64_t since_ns)
{
	if (map->read_ns > since_ns)
		return;

	struct maps_reader maps = maps_open(map->pid);
	struct mapping found;

	map->read_ns = monotonic_ns();
	map->mappings.count = 0;
	for (const char *name; (name = maps_next(&maps, &found)) != NULL;) {
		if (!found.is_code || *name != '/')
			continue;

		const struct code_mapping mapping = {found.start, found.end, found.offset, found.inode,
						     recording_string(files->recording, name)};

		APPEND(map->mappings, mapping);
	}
	maps_close(&maps);
}

static struct code_file *open_file(struct recording *recording, const char *path)
{
	static const struct compile_options quiet = {.quiet_skips = true, .quiet_errors = true};
	struct code_file *file = allocate(1, sizeof *file);
	char build_id[2 * FUW_BUILD_ID_MAX + 1] = {0};

	file->table_status = STORED_ABSENT;
	file->is_usable = source_open(&file->source, path, &quiet) == COMPILE_DONE;
	if (file->is_usable) {
		const struct section id = fuw_image_build_id(&file->source.image);

		write_hex(build_id, id.data, id.size <= FUW_BUILD_ID_MAX ? id.size : 0);
		file->module = recording_module(recording, path, build_id);
	}
	return file;
}

static int compare_mapping(const void *key, const void *item)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct code_mapping *mapping = item;

	return address < mapping->start ? -1 : address >= mapping->end;
}

struct code_file *code_map_find(const struct code_map *map, struct code_files *files, uint64_t address, uint64_t *bias)
{
	const struct code_mapping *mapping =
		map->mappings.count
			? bsearch(&address, map->mappings.at, map->mappings.count, sizeof *mapping, compare_mapping)
			: NULL;

	if (!mapping)
		return NULL;

	const uint32_t at = index_intern(&files->index, mapping->inode, mapping->path, files->files.count);
	const uint64_t offset = address - mapping->start + mapping->offset;

	if (at == files->files.count)
		APPEND(files->files, open_file(files->recording, files->recording->strings.at[mapping->path]));

	struct code_file *file = files->files.at[at];

	for (size_t i = 0; file->is_usable && i < file->source.image.segment_count; i++) {
		const Elf64_Phdr *segment = &file->source.image.segments[i];

		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*bias = address - (offset - segment->p_offset + segment->p_vaddr);
			return file;
		}
	}
	return NULL;
}

void code_map_free(struct code_map *map)
{
	free(map->mappings.at);
}

void code_files_free(struct code_files *files)
{
	for (size_t i = 0; i < files->files.count; i++) {
		stored_free(&files->files.at[i]->stored);
		source_close(&files->files.at[i]->source);
		index_free(&files->files.at[i]->frame_sizes);
		free(files->files.at[i]);
	}
	free(files->files.at);
	index_free(&files->index);
}
