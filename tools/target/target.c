/* A target's life, its memory and its mappings. */
#include "target/state.h"

#include "core/base/sleep.h"
#include "target/maps.h"
#include "target/proc.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Reading the mappings again may take at most this part of our time. */
enum { REREAD_SHARE = 20 };

static struct target *open_target(struct catalog *catalog, pid_t pid, bool is_process)
{
	struct target *target = allocate(1, sizeof *target);

	*target = (struct target){.catalog = catalog,
				  .pid = pid,
				  .is_process = is_process,
				  .proc_id = pid,
				  .memory = -1,
				  .jit_files = jit_files_open(catalog, pid, is_process)};
	return target;
}

struct target *target_open_process(struct catalog *catalog, pid_t pid)
{
	return open_target(catalog, pid, true);
}

struct target *target_open_dump(struct catalog *catalog, pid_t pid, fuw_memory_reader *read, void *read_arg)
{
	struct target *target = open_target(catalog, pid, false);

	target->read = read;
	target->read_arg = read_arg;
	return target;
}

void target_set_owner(struct target *target, uid_t user)
{
	target->jit_files->owner = user;
}

/* Most processes generate no code, and so leave nothing behind for their children. */
static void inherit_jit_files(struct target *child, struct target *parent)
{
	struct jit_files *files = parent->jit_files;

	jit_files_update(files, parent->time_ns);
	child->jit_files->parent = files->map || files->dump ? files : files->parent;
	child->jit_files->fork_time = parent->time_ns;
	files->is_needed |= files->map || files->dump;
}

struct target *target_fork(struct target *parent, pid_t pid)
{
	struct target *child = open_target(parent->catalog, pid, parent->is_process);
	const size_t count = parent->mappings.count;

	inherit_jit_files(child, parent);
	child->time_ns = parent->time_ns;
	child->program = parent->program;
	child->mappings = (struct mapping_list){allocate(count, sizeof(struct mapping)), count, count};
	for (size_t i = 0; i < count; i++) {
		child->mappings.at[i] = parent->mappings.at[i];
		child->mappings.at[i].is_placed = false;
	}
	return child;
}

static void close_memory(struct target *target)
{
	if (target->memory >= 0)
		close(target->memory);
	target->memory = -1;
	target->has_tried_memory = false;
}

void target_close(struct target *target)
{
	if (!target)
		return;
	close_memory(target);
	jit_files_finish(target->jit_files);
	generated_free(&target->generated);
	index_free(&target->frame_index);
	fuw_unwinder_destroy(target->unwinder);
	free(target->placements.at);
	free(target->mappings.at);
	free(target);
}

void target_set_time(struct target *target, uint64_t time_ns)
{
	target->time_ns = time_ns;
}

size_t target_read(void *arg, uint64_t address, void *buffer, size_t size)
{
	struct target *target = arg;

	if (!target->is_process)
		return target->read ? target->read(target->read_arg, address, buffer, size) : 0;
	/* Unlike a process id, this descriptor never comes to mean another program. */
	if (!target->has_tried_memory) {
		char *path = format_string("/proc/%d/mem", target->proc_id);

		target->memory = open(path, O_RDONLY | O_CLOEXEC);
		target->has_tried_memory = true;
		free(path);
	}

	const ssize_t got =
		target->memory >= 0 && address <= INT64_MAX ? pread(target->memory, buffer, size, (off_t)address) : 0;

	return got > 0 ? (size_t)got : 0;
}

/* While there is any memory, reading an address that is not mapped is an error. */
bool target_has_ended(const struct target *target)
{
	uint8_t byte;

	return target->memory >= 0 && pread(target->memory, &byte, sizeof byte, 0) == 0;
}

/* With the catalog's copy of the path, which lacks the mark of a deleted file. */
static struct mapping own_copy(struct target *target, const struct mapping *given)
{
	static const char deleted[] = " (deleted)";
	const char *name = given->path ? given->path : "";
	const size_t length = strlen(name), mark = strlen(deleted);
	struct mapping mapping = *given;

	mapping.path = NULL;
	mapping.file = NULL;
	mapping.is_examined = mapping.is_placed = false;
	if (strcmp(name, VDSO_NAME) == 0)
		mapping.offset = mapping.inode = 0;
	else if (*name != '/' || strcmp(name, "//anon") == 0)
		return mapping;

	const bool is_deleted = length > mark && strcmp(name + length - mark, deleted) == 0;
	char *path = format_string("%.*s", (int)(is_deleted ? length - mark : length), name);

	mapping.path = catalog_path(target->catalog, path);
	jit_files_note_mapping(target->jit_files, path);
	free(path);
	return mapping;
}

static bool holds_files_early(const struct target *target)
{
	return target->is_process && !target->catalog->config.is_brief;
}

/* A program cannot be unloaded, so other code in the place of its own is a copy, as on huge pages. */
static bool copies_program(const struct target *target, const struct mapping *mapping)
{
	const struct mapping *covered = mappings_find(&target->mappings, mapping->start);

	return mapping->is_code && covered && covered->is_code && covered->path && covered->path == target->program &&
	       !map_same_file(covered, mapping) && mapping->end <= covered->end;
}

static void forget_range(struct target *target, uint64_t start, uint64_t end)
{
	remove_placements(target, start, end);
	generated_unmap(target, start, end);
}

void target_map(struct target *target, const struct mapping *given)
{
	const struct mapping mapping = own_copy(target, given);

	if (mapping.start >= mapping.end || copies_program(target, &mapping))
		return;
	if (!target->program && mapping.is_code && !target->read)
		target->program = mapping.path;
	forget_range(target, mapping.start, mapping.end);
	mappings_replace(&target->mappings, mapping.start, mapping.end, &mapping);
	if (mapping.is_code && holds_files_early(target))
		file_of_mapping(target, mappings_find(&target->mappings, mapping.start));
}

void target_unmap(struct target *target, uint64_t start, uint64_t end)
{
	if (start >= end)
		return;
	forget_range(target, start, end);
	mappings_replace(&target->mappings, start, end, NULL);
}

const struct mapping *target_mapping_at(const struct target *target, uint64_t address)
{
	return mappings_find(&target->mappings, address);
}

static void read_maps(struct target *target, pid_t id, struct mapping_list *list)
{
	struct maps_reader maps = maps_open(id);
	struct mapping mapping;

	for (const char *name; (name = maps_next(&maps, &mapping)) != NULL;) {
		mapping.path = name;
		mapping = own_copy(target, &mapping);
		if (mapping.start < mapping.end)
			mappings_replace(list, mapping.start, mapping.end, &mapping);
	}
	maps_close(&maps);
}

/* Once the main thread has ended, only the others show the process's memory. */
void read_process_mappings(struct target *target, struct mapping_list *list)
{
	size_t count = 0;

	read_maps(target, target->proc_id, list);

	pid_t *tids = list->count ? NULL : proc_list_threads(target->pid, &count);

	for (size_t i = 0; i < count && !list->count; i++) {
		read_maps(target, tids[i], list);
		if (!list->count)
			continue;
		target->proc_id = tids[i];
		close_memory(target);
	}
	free(tids);
}

static bool is_unchanged(const struct mapping *old, const struct mapping *now)
{
	return now && old->start == now->start && old->end == now->end && old->offset == now->offset &&
	       old->path == now->path && old->inode == now->inode && old->is_code == now->is_code;
}

bool target_read_mappings(struct target *target)
{
	const int64_t start_ns = monotonic_ns();
	struct mapping_list current = {0};

	if (target->is_process)
		read_process_mappings(target, &current);
	if (!current.count)
		return false;
	for (size_t i = 0; i < target->mappings.count; i++) {
		const struct mapping *old = &target->mappings.at[i];
		struct mapping *now = mappings_find(&current, old->start);

		if (is_unchanged(old, now))
			*now = *old;
		else
			forget_range(target, old->start, old->end);
	}
	free(target->mappings.at);
	target->mappings = current;

	const int64_t end_ns = monotonic_ns();

	target->next_reread_ns = end_ns + REREAD_SHARE * (end_ns - start_ns);
	for (size_t i = 0; i < current.count && holds_files_early(target); i++)
		if (current.at[i].is_code)
			file_of_mapping(target, &current.at[i]);
	return true;
}
