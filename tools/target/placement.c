/* Which module lies at an address, as the process has really loaded it. */
#include "target/state.h"

#include "target/layout.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Code that was copied to other memory still has its module's data within a few mappings. */
enum { NEIGHBOURS = 4 };

static struct file_clues clues_for(const struct target *target, const struct layout *layout)
{
	const struct mapping *mapping = layout->mapping;

	return (struct file_clues){.path = mapping->path,
				   .build_id = mapping->build_id_size ? mapping->build_id : layout->build_id.bytes,
				   .build_id_size =
					   mapping->build_id_size ? mapping->build_id_size : layout->build_id.size,
				   .inode = mapping->inode,
				   .pid = target->is_process ? target->proc_id : 0,
				   .start = mapping->start,
				   .end = mapping->end,
				   .segments = layout->image.segments,
				   .segment_count = layout->image.segment_count};
}

static void read_layout(struct layout *layout, struct target *target, const struct mapping_list *mappings,
			const struct mapping *mapping)
{
	*layout = (struct layout){.mappings = mappings, .mapping = mapping, .read = target_read, .read_arg = target};
	layout_read(layout);
}

static struct module_file *rebuild(struct target *target, const struct layout *layout)
{
	const struct file_clues clues = clues_for(target, layout);
	size_t size;
	void *bytes = layout_rebuild_file(layout, &size);

	return bytes ? catalog_adopt(target->catalog, &clues, bytes, size) : NULL;
}

/* Events tell only of code, and a module's headers mostly lie in another mapping. */
static struct module_file *rebuild_by_proc(struct target *target, const struct mapping *mapping)
{
	struct mapping_list current = {0};
	struct module_file *file = NULL;
	struct layout layout;

	read_process_mappings(target, &current);

	const struct mapping *same = mappings_find(&current, mapping->start);

	if (same && map_same_file(same, mapping)) {
		read_layout(&layout, target, &current, same);
		file = rebuild(target, &layout);
	}
	free(current.at);
	return file;
}

/* Shared memory has a path too. Unless its contents say otherwise, it holds generated code. */
static bool is_shared_memory(const char *path)
{
	static const char *const starts[] = {"/memfd:", "/dev/", "/SYSV", "/anon_hugepage"};

	for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
		if (strncmp(path, starts[i], strlen(starts[i])) == 0)
			return true;
	return false;
}

/* A core may lack a module's first page, and with it the build id and the program headers. */
static bool is_refuted(const struct target *target, const struct layout *layout, const struct module_file *file)
{
	return target->read && !layout->image.segment_count && !layout->build_id.size &&
	       !layout_allows_file(layout, &file->image);
}

static struct module_file *take_file(struct target *target, struct mapping *mapping)
{
	struct layout layout;

	read_layout(&layout, target, &target->mappings, mapping);

	const struct file_clues clues = clues_for(target, &layout);

	if (layout.is_other_data)
		return NULL;
	/* A core may come from another kernel, whose vDSO is not ours. */
	if (target->read && !layout.has_header && strcmp(mapping->path, VDSO_NAME) == 0)
		return catalog_add(target->catalog, &clues, -ENOENT);

	struct module_file *file = catalog_take(target->catalog, &clues, -1);

	if (!file->error)
		return is_refuted(target, &layout, file) ? catalog_lost(target->catalog, &clues, -ESTALE) : file;

	struct module_file *rebuilt = rebuild(target, &layout);

	if (!rebuilt && target->is_process && !target->next_reread_ns && file->error != -ENOEXEC)
		rebuilt = rebuild_by_proc(target, mapping);
	if (rebuilt)
		return rebuilt;
	if (layout.has_header || clues.build_id_size)
		return file;
	return file->error == -ENOEXEC || is_shared_memory(mapping->path) || is_jitdump(mapping->path) ? NULL : file;
}

struct module_file *file_of_mapping(struct target *target, struct mapping *mapping)
{
	if (mapping->path && !mapping->is_examined)
		mapping->file = take_file(target, mapping);
	mapping->is_examined = true;
	return mapping->file;
}

int target_give_file(struct target *target, uint64_t address, const char *path)
{
	const struct mapping *mapping = mappings_find(&target->mappings, address);
	struct layout layout;
	uint64_t bias;
	int error;

	if (!mapping || !mapping->path)
		return -ESTALE;
	read_layout(&layout, target, &target->mappings, mapping);

	const struct file_clues clues = clues_for(target, &layout);
	struct module_file *file = catalog_take_only(target->catalog, &clues, path, &error);

	if (!file)
		return error;
	if (!layout_bias(&target->mappings, mapping, &file->image, &bias) || is_refuted(target, &layout, file))
		return -ESTALE;
	for (size_t i = 0; i < target->mappings.count; i++)
		if (map_same_file(&target->mappings.at[i], mapping)) {
			target->mappings.at[i].file = file;
			target->mappings.at[i].is_examined = true;
		}
	return 0;
}

/* The position of the first that ends after the address, or their count. */
static size_t placement_after(const struct target *target, uint64_t address)
{
	size_t low = 0, high = target->placements.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (target->placements.at[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

void remove_placements(struct target *target, uint64_t start, uint64_t end)
{
	struct placed_module *all = target->placements.at;
	const size_t first = placement_after(target, start);
	size_t kept = first;

	for (; kept < target->placements.count && all[kept].start < end; kept++) {
		if (all[kept].is_shared)
			fuw_unwinder_remove(target->unwinder, all[kept].start);
		/* What is left of it will be found again. */
		for (size_t i = mappings_after(&target->mappings, all[kept].start);
		     i < target->mappings.count && target->mappings.at[i].start < all[kept].end; i++)
			target->mappings.at[i].is_placed = false;
	}
	if (kept > first)
		memmove(all + first, all + kept, (target->placements.count - kept) * sizeof *all);
	target->placements.count -= kept - first;
}

/* Adds the part of it that lies in the mapping, unless something is there. */
static bool add_placement(struct target *target, const struct mapping *mapping, struct placed_module placement)
{
	placement.start = placement.start > mapping->start ? placement.start : mapping->start;
	placement.end = placement.end < mapping->end ? placement.end : mapping->end;

	const size_t at = placement_after(target, placement.start), count = target->placements.count;

	if (placement.start >= placement.end)
		return false;
	if (at < count && target->placements.at[at].start < placement.end)
		return true;
	APPEND(target->placements, placement);
	memmove(target->placements.at + at + 1, target->placements.at + at, (count - at) * sizeof placement);
	target->placements.at[at] = placement;
	return true;
}

static bool add_segment(struct target *target, const struct mapping *mapping, struct module_file *file,
			const Elf64_Phdr *segment, uint64_t bias)
{
	const uint64_t start = segment->p_vaddr + bias;

	return add_placement(
		target, mapping,
		(struct placed_module){.start = start, .end = start + segment->p_filesz, .bias = bias, .file = file});
}

/* By the mapping's offset alone, since a runtime may map a part of its own code a second time. */
static bool place_by_offset(struct target *target, const struct mapping *mapping, struct module_file *file,
			    const struct image *image)
{
	bool has_any = false;

	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		const uint64_t bias = mapping->start - mapping->offset - (segment->p_vaddr - segment->p_offset);

		if (segment->p_type == PT_LOAD && (mapping->is_code || !(segment->p_flags & PF_X)))
			has_any |= add_segment(target, mapping, file, segment, bias);
	}
	return has_any;
}

/* For code that was copied to huge pages: a module nearby has a segment of code where the mapping is. */
static bool place_by_neighbours(struct target *target, const struct mapping *mapping)
{
	const size_t own = (size_t)(mapping - target->mappings.at);

	for (size_t step = 1; step <= 2 * NEIGHBOURS; step++) {
		const size_t at = step % 2 ? own - (step + 1) / 2 : own + step / 2;
		struct mapping *neighbour = at < target->mappings.count ? &target->mappings.at[at] : NULL;
		struct module_file *file =
			neighbour && !map_same_file(neighbour, mapping) ? file_of_mapping(target, neighbour) : NULL;
		bool has_any = false;
		uint64_t bias;

		if (!file || !module_file_is_intact(file) ||
		    !layout_bias(&target->mappings, neighbour, &file->image, &bias))
			continue;
		for (size_t i = 0; i < file->image.segment_count; i++)
			if (file->image.segments[i].p_type == PT_LOAD && file->image.segments[i].p_flags & PF_X)
				has_any |= add_segment(target, mapping, file, &file->image.segments[i], bias);
		if (has_any)
			return true;
	}
	return false;
}

/* Without the headers the bias is a guess. The build id is then left out, so that no debug file gives wrong names. */
static void place_lost(struct target *target, const struct mapping *mapping, struct module_file *file)
{
	struct layout layout;

	read_layout(&layout, target, &target->mappings, mapping);
	if (place_by_offset(target, mapping, file, &layout.image))
		return;
	if (file->build_id.size)
		file = catalog_lost(target->catalog, &(struct file_clues){.path = file->path},
				    file->error ? file->error : -ESTALE);
	add_placement(
		target, mapping,
		(struct placed_module){.end = UINT64_MAX, .bias = mapping->start - mapping->offset, .file = file});
}

static void place(struct target *target, struct mapping *mapping)
{
	struct module_file *file = file_of_mapping(target, mapping);

	mapping->is_placed = true;
	if (file && module_file_is_intact(file))
		place_by_offset(target, mapping, file, &file->image);
	else if (mapping->is_code && !place_by_neighbours(target, mapping) && file)
		place_lost(target, mapping, file);
}

static struct placed_module *known_placement(const struct target *target, uint64_t address)
{
	const size_t at = placement_after(target, address);

	return at < target->placements.count && target->placements.at[at].start <= address ? &target->placements.at[at]
											   : NULL;
}

struct placed_module *placement_at(struct target *target, uint64_t address)
{
	struct placed_module *known = known_placement(target, address);
	struct mapping *mapping = known ? NULL : mappings_find(&target->mappings, address);

	if (!mapping || mapping->is_placed)
		return known;
	place(target, mapping);
	return known_placement(target, address);
}

struct placed_module *placement_in(struct target *target, struct mapping *mapping)
{
	if (!mapping->is_placed)
		place(target, mapping);

	const size_t at = placement_after(target, mapping->start);

	return at < target->placements.count && target->placements.at[at].start < mapping->end
		       ? &target->placements.at[at]
		       : NULL;
}

struct module_file *target_module_at(struct target *target, uint64_t address, uint64_t *bias)
{
	const struct placed_module *placement = placement_at(target, address);

	*bias = placement ? placement->bias : 0;
	return placement ? placement->file : NULL;
}
