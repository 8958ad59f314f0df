#include "target/modules.h"

#include "common/memory.h"
#include "common/message.h"
#include "remote/unwinder.h"
#include "tables/compile/compile.h"
#include "target/layout.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Deriving takes up to a second for every few megabytes of code. */
enum { LARGEST_DERIVED_CODE = 64 << 20 };

static const char *root_of(const struct modules *modules)
{
	return modules->search->sysroot ? modules->search->sysroot : "";
}

/* The best that can be done without a build id. */
static bool looks_the_same(const struct layout *layout, const struct snapshot_module *opened)
{
	const struct image *image = &opened->module.image;

	return !layout->is_from_memory ||
	       (image->segment_count == layout->image.segment_count &&
		memcmp(image->segments, layout->image.segments, image->segment_count * sizeof *image->segments) == 0);
}

/* Takes the path over. Gives 0 when the module's file was found, there or by its build id. */
static int try_file(struct modules *modules, struct target_module *module, const struct layout *layout, char *path)
{
	const struct fuw_mapping mapping = {.size = sizeof mapping,
					    .path = path,
					    .build_id = layout->build_id,
					    .build_id_size = layout->build_id_size,
					    .bias = layout->image.bias};
	const int error = fuw_unwinder_add(modules->unwinder, &mapping);
	const struct snapshot_module *opened =
		error ? NULL : fuw_unwinder_module_at(modules->unwinder, layout->end - 1);

	free(path);
	if (!opened || !opened->bytes)
		return error ? error : -ENOENT;
	if (!layout->build_id_size && !looks_the_same(layout, opened)) {
		fuw_unwinder_remove(modules->unwinder, layout->end - 1);
		return -ESTALE;
	}
	module->file = format_string("%s", opened->path);
	return 0;
}

/* For a path that may lead to another file by now. */
static int try_name(struct modules *modules, struct target_module *module, const struct layout *layout, char *path)
{
	struct stat status;

	if (!layout->build_id_size && layout->first->inode && stat(path, &status) == 0 &&
	    status.st_ino != layout->first->inode) {
		free(path);
		return -ESTALE;
	}
	return try_file(modules, module, layout, path);
}

/* Only a privileged user may follow the last of these links. */
static bool try_proc(struct modules *modules, struct target_module *module, const struct layout *layout)
{
	const pid_t id = modules->target->proc_id;
	const struct mapping *first = layout->first;

	return id &&
	       (try_name(modules, module, layout, format_string("/proc/%d/root%s", id, first->path)) == 0 ||
		try_name(modules, module, layout, format_string("/proc/%d/exe", id)) == 0 ||
		try_file(modules, module, layout,
			 format_string("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, id, first->start, first->end)) == 0);
}

static bool try_memory(struct modules *modules, struct target_module *module, const struct layout *layout)
{
	module->rebuilt_fd = layout_rebuild_file(layout, modules->target);
	return module->rebuilt_fd >= 0 &&
	       try_file(modules, module, layout, format_string("/proc/self/fd/%d", module->rebuilt_fd)) == 0;
}

static void warn_of_loss(const struct modules *modules, const char *path, int error)
{
	const char *cause = error == -ESTALE	? "is another build than the process had loaded"
			    : error == -ENOEXEC ? "is not a program or library of the process's machine"
			    : error == -ENOENT	? "was not found"
						: "cannot be read";

	message("warning: %s%s %s, so stacks may end in it; give the right file with %s--debug-dir", root_of(modules),
		path, cause, modules->target->proc_id ? "" : "--sysroot or ");
}

static void find_file(struct modules *modules, struct target_module *module, const struct layout *layout)
{
	const char *path = module->identity.path;
	char *plain = format_string("%s%s", root_of(modules), path);
	const int error = layout->first ? try_name(modules, module, layout, format_string("%s", plain)) : -ENOENT;

	if (error && !(layout->first && try_proc(modules, module, layout)) && !try_memory(modules, module, layout))
		warn_of_loss(modules, path, error);
	else if (strcmp(module->file, plain) != 0)
		fuw_elf_open(module->file, &module->stand_in);
	free(plain);
}

static void open_module_at(void *arg, uint64_t address)
{
	struct modules *modules = arg;
	struct layout layout;

	if (modules_find(modules, address) || (!layout_find_vdso(&layout, modules->target, address) &&
					       !layout_find(&layout, modules->target, root_of(modules), address)))
		return;
	modules->list = reserve(modules->list, &modules->capacity, modules->count + 1, sizeof *modules->list);

	struct target_module *module = &modules->list[modules->count++];
	struct fuw_module *identity = &module->identity;

	*module = (struct target_module){.rebuilt_fd = -1};
	*identity =
		(struct fuw_module){.size = sizeof *identity,
				    .path = format_string("%s", layout.first ? layout.first->path : "linux-vdso.so.1"),
				    .start = layout.start,
				    .end = layout.end,
				    .bias = layout.image.bias,
				    .build_id_size = layout.build_id_size};
	memcpy(identity->build_id, layout.build_id, layout.build_id_size);
	find_file(modules, module, &layout);
	if (!fuw_unwinder_module_at(modules->unwinder, address))
		fuw_unwinder_add_blank(modules->unwinder, layout.start, layout.end);
}

void modules_init(struct modules *modules, struct target *target, const struct search *search)
{
	const struct fuw_unwinder_config config = {.size = sizeof config,
						   .module_dirs = search->folders,
						   .module_dir_count = search->folder_count,
						   .machine = target->elf_machine};

	*modules = (struct modules){.target = target, .search = search};
	if (fuw_unwinder_create(&config, &modules->unwinder) != 0) {
		message("out of memory");
		exit(EXIT_FAILURE);
	}
	modules->unwinder->on_miss = open_module_at;
	modules->unwinder->miss_arg = modules;
}

void modules_free(struct modules *modules)
{
	fuw_unwinder_destroy(modules->unwinder);
	for (size_t i = 0; i < modules->count; i++) {
		struct target_module *module = &modules->list[i];

		fuw_elf_close(module->stand_in);
		if (module->rebuilt_fd >= 0)
			close(module->rebuilt_fd);
		free((void *)module->identity.path);
		free(module->file);
		free(module->derived_table);
	}
	free(modules->list);
}

struct target_module *modules_find(const struct modules *modules, uint64_t address)
{
	for (size_t i = 0; i < modules->count; i++)
		if (address >= modules->list[i].identity.start && address < modules->list[i].identity.end)
			return &modules->list[i];
	return NULL;
}

bool modules_mention_loss(const struct modules *modules, const char *text)
{
	for (size_t i = 0; i < modules->count; i++)
		if (!modules->list[i].file && strstr(text, modules->list[i].identity.path))
			return true;
	return false;
}

bool modules_derive_rules(struct modules *modules, uint64_t address)
{
	const struct compile_options options = {
		.sysroot = modules->search->sysroot, .quiet_skips = true, .quiet_errors = true};
	const struct snapshot_module *opened = fuw_unwinder_module_at(modules->unwinder, address);
	struct target_module *module = modules_find(modules, address);
	struct compiled_table table;

	if (!module || !module->file || module->has_tried_deriving || !opened || opened->module.table.data)
		return false;
	module->has_tried_deriving = true;
	if (opened->module.text.size > LARGEST_DERIVED_CODE) {
		message("warning: %s lacks rules, and is too large to derive them now; run `fastunwind compile` on it, "
			"and name the table's folder in FASTUNWIND_PATH",
			module->identity.path);
		return false;
	}
	if (compile_file(module->file, &options, &table) != COMPILE_DONE)
		return false;
	module->derived_table = table.data;
	return fuw_unwinder_lend_table(modules->unwinder, address, table.data, table.size);
}
