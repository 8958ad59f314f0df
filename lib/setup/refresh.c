/* Lists the loaded modules for captures, with what the files add to them: at start-up, and when the host asks. */
#include "setup/refresh.h"

#include "core/arch/syscall.h"
#include "self/capture/trace_cache.h"
#include "self/space/unloadable.h"
#include "setup/setup.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static const char own_executable[] = "/proc/self/exe";

/* Too large for the stack of a host's thread. */
struct loader_list {
	size_t count, capacity;
	bool has_executable;
	int tables_loaded;
	struct table_folders folders;
	char path[PATH_MAX];
	struct loaded list[];
};

static int count_library(struct dl_phdr_info *info, size_t size, void *count)
{
	(void)info, (void)size;
	++*(size_t *)count;
	return 0;
}

void fuw_describe_library(struct module *module, const struct dl_phdr_info *info)
{
	const struct image image = {.segments = info->dlpi_phdr,
				    .bias = info->dlpi_addr,
				    .segment_count = info->dlpi_phnum,
				    .elf_machine = host_machine()->elf_machine};

	fuw_module_describe(module, &image, info->dlpi_name ? info->dlpi_name : "");
}

static int note_library(struct dl_phdr_info *info, size_t size, void *argument)
{
	struct loader_list *const survey = argument;

	(void)size;
	if (survey->count == survey->capacity)
		return 1;

	struct loaded *const loaded = &survey->list[survey->count++];

	fuw_describe_library(&loaded->module, info);
	loaded->name = loaded->module.path;
	for (size_t i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
			loaded->dynamic = (const Elf64_Dyn *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
	/* After dlmopen(), the list is that of another namespace. */
	if (survey->count == 1)
		survey->has_executable = !*loaded->name || (uintptr_t)info->dlpi_phdr == getauxval(AT_PHDR);
	return 0;
}

/* The host may change its folder before anyone reads the path. */
static const char *absolute_path(char *buffer, const char *name)
{
	if (*name == '/' || !strchr(name, '/') || RAW_SYSCALL(SYS_getcwd, buffer, PATH_MAX) <= 0)
		return name;

	const size_t folder = strlen(buffer);

	name += strncmp(name, "./", 2) == 0 ? 2 : 0;
	if (folder + 1 + strlen(name) >= PATH_MAX)
		return name;
	buffer[folder] = '/';
	memcpy(buffer + folder + 1, name, strlen(name) + 1);
	return buffer;
}

static const char *executable_path(char *buffer, const struct loaded *executable)
{
	const char *const typed = (const char *)getauxval(AT_EXECFN);
	/* Started as `ld.so PROGRAM`, the kernel knows only the loader. */
	const bool is_own = getauxval(AT_BASE) || !fuw_dynamic_value(executable, DT_NEEDED);
	const ssize_t length = is_own ? readlink(own_executable, buffer, PATH_MAX - 1) : -1;

	if (length <= 0)
		return absolute_path(buffer, typed ? typed : "");
	buffer[length] = '\0';
	return buffer;
}

static bool same_outcome(const struct module_files *old, const struct module_files *new)
{
	return old && old->table_state == new->table_state &&
	       old->cfi.frames.size ==
		       new->cfi.frames.size &&strcmp(old->table_path ? old->table_path : "",
						     new->table_path ? new->table_path : "") == 0;
}

/* Gives the old files, if there is nothing new. */
static const struct module_files *read_files(struct loader_list *survey, const struct module *module,
					     bool is_executable, const struct module_files *old)
{
	struct module_files files = old ? *old : (struct module_files){0};

	if (!old && !module->cfi.index && is_executable)
		fuw_index_frames(module, own_executable, &files);
	if (!old && !module->cfi.index && !files.cfi.frames.size)
		fuw_index_frames(module, module->path, &files);
	if (!module->table.data && !files.table.data) {
		files.table_state = FUW_TABLE_NONE;
		files.table_path = NULL;
		fuw_load_table(&survey->folders, module, &files, survey->path);
		survey->tables_loaded += files.table.data != NULL;
	}
	if (same_outcome(old, &files))
		return old;

	struct module_files *const kept = fuw_keep(sizeof *kept);

	if (!kept)
		return old;
	*kept = files;
	kept->table_path = files.table_path ? fuw_keep_string(files.table_path) : NULL;
	return kept;
}

/* Gives whether the published list lacks the module as it is now. */
static bool complete_module(struct loader_list *survey, struct loaded *loaded)
{
	struct module *const module = &loaded->module;
	const bool is_executable = survey->has_executable && loaded == survey->list;
	const struct module *old = fuw_module_listed(module->start);

	if (!module->is_permanent) {
		const uint32_t number = fuw_build_number(module);

		if (number)
			fuw_build_set_files(number, read_files(survey, module, false, fuw_build_files(number)));
		/* Then the list has no use for it. */
		if (fuw_loader_finds_objects())
			return false;
		module->likeness = fuw_unloadable_likeness(module);
		if (old && old->start == module->start && old->likeness == module->likeness &&
		    !strcmp(old->path, module->path)) {
			module->path = old->path;
			return false;
		}
		module->path = fuw_keep_string(module->path);
		return true;
	}
	if (old && !old->is_permanent)
		old = NULL;
	if (old)
		module->path = old->path;
	else if (is_executable)
		module->path = fuw_keep_string(executable_path(survey->path, loaded));
	else if (*loaded->name != '/')
		module->path = fuw_keep_string(absolute_path(survey->path, loaded->name));
	fuw_module_add_files(module, read_files(survey, module, is_executable, old ? old->files : NULL));
	return !old || old->files != module->files;
}

static void publish(const struct loader_list *survey)
{
	struct module_list *const list = fuw_keep(sizeof *list);
	uint64_t *const starts = fuw_keep(survey->count * sizeof *starts);
	struct module *const modules = fuw_keep(survey->count * sizeof *modules);

	if (!list || !starts || !modules)
		return;
	/* Later libraries mostly lie lower, so from the end of the loader's list this insertion moves little. */
	for (size_t i = survey->count; i--;) {
		const struct module *const module = &survey->list[i].module;
		size_t at = list->count;

		if (!module->is_permanent && fuw_loader_finds_objects())
			continue;
		for (list->count++; at && starts[at - 1] > module->start; at--) {
			starts[at] = starts[at - 1];
			modules[at] = modules[at - 1];
		}
		starts[at] = module->start;
		modules[at] = *module;
	}
	list->starts = starts;
	list->modules = modules;
	/* Pairs with the acquire in fuw_module_listed(). */
	atomic_store_explicit(&fuw_module_list, list, memory_order_release);
}

static void survey_modules(struct loader_list *survey)
{
	bool has_changed = false;

	fuw_mark_permanent(survey->list, survey->count, survey->has_executable);
	fuw_find_table_folders(&survey->folders);
	fuw_setup_lock();
	for (size_t i = 0; i < survey->count; i++)
		has_changed |= complete_module(survey, &survey->list[i]);
	if (has_changed)
		publish(survey);
	fuw_setup_unlock();

	const struct r_debug *const loader =
		survey->has_executable ? (const struct r_debug *)fuw_dynamic_value(survey->list, DT_DEBUG) : NULL;

	if (loader)
		atomic_store_explicit(&fuw_loader_debug, loader, memory_order_relaxed);
}

/* Runs inside dl_iterate_phdr(), whose lock is recursive and keeps every library mapped meanwhile. */
static int refresh_held(struct dl_phdr_info *info, size_t size, void *result)
{
	size_t count = 0;

	(void)info, (void)size;
	dl_iterate_phdr(count_library, &count);

	const size_t bytes = sizeof(struct loader_list) + count * sizeof(struct loaded);
	struct loader_list *const survey = raw_map(bytes);

	if (!survey)
		return 1;
	survey->capacity = count;
	dl_iterate_phdr(note_library, survey);
	survey_modules(survey);
	/* Whoever supplies table files means to capture. */
	if (survey->tables_loaded)
		fuw_touch_caches();
	*(int *)result = survey->tables_loaded;
	raw_unmap(survey, bytes);
	return 1;
}

int fuw_refresh(void)
{
	const int saved_errno = errno;
	int result = -ENOMEM;

	dl_iterate_phdr(refresh_held, &result);
	errno = saved_errno;
	return result;
}

/* Needs the lock. A permanent module is changed in a copy of the list, since captures may be reading it. */
static int give_files(const struct module *module, const struct module_files *files)
{
	if (!module->is_permanent) {
		fuw_build_set_files(fuw_build_number(module), files);
		return 0;
	}

	const struct module_list *const old = atomic_load_explicit(&fuw_module_list, memory_order_relaxed);
	struct module_list *const list = fuw_keep(sizeof *list);
	struct module *const modules = fuw_keep(old->count * sizeof *modules);

	if (!list || !modules)
		return -ENOMEM;
	*list = *old;
	list->modules = memcpy(modules, old->modules, old->count * sizeof *modules);
	fuw_module_add_files(&modules[module - old->modules], files);
	/* Pairs with the acquire in fuw_module_listed(). */
	atomic_store_explicit(&fuw_module_list, list, memory_order_release);
	return 0;
}

/* NULL too for a module that has no place to keep files. */
static const struct module *module_for_files(const void *address, struct module *scratch)
{
	struct prober prober = {0};
	const struct module *const module = fuw_module_at((uintptr_t)address, &prober, scratch);

	return module && (module->is_permanent || fuw_build_number(module)) ? module : NULL;
}

int fuw_private_refresh_module(const void *address)
{
	static struct loader_list survey; /* under the lock */
	const int saved_errno = errno;
	struct module scratch;

	if (!fuw_loader_finds_objects())
		return fuw_refresh();
	fuw_setup_lock();

	const struct module *const module = module_for_files(address, &scratch);
	int result = -ENOENT;

	if (module) {
		survey.tables_loaded = 0;
		fuw_find_table_folders(&survey.folders);

		const struct module_files *const files = read_files(&survey, module, false, module->files);

		result = files == module->files ? 0 : give_files(module, files);
		result = result ? result : survey.tables_loaded;
	}
	fuw_setup_unlock();
	errno = saved_errno;
	return result;
}

/* Needs the lock. */
static int adopt_table(const struct module *module, const struct table *table)
{
	const struct section id = fuw_image_build_id(&module->image);

	if (table->elf_machine != module->image.elf_machine || (id.size && !fuw_table_has_build_id(table, id)))
		return -EINVAL;

	struct module_files *const files = fuw_keep(sizeof *files);

	if (!files)
		return -ENOMEM;
	if (module->files)
		*files = *module->files;
	files->table = *table;
	files->table_state = FUW_TABLE_FILE;
	files->table_path = NULL;
	return give_files(module, files);
}

int fuw_private_adopt_table(const void *address, const void *bytes, size_t size)
{
	struct module scratch;
	struct table table;

	if (fuw_table_open(&table, bytes, size) != TABLE_OK)
		return -EINVAL;
	if (!fuw_setup_try_lock())
		return -EBUSY;

	const struct module *const module = module_for_files(address, &scratch);
	const int result = module ? adopt_table(module, &table) : -ENOENT;

	fuw_setup_unlock();
	return result;
}

void fuw_start(void)
{
	const int saved_errno = errno;

	fuw_thread_note_initial();
	fuw_trace_cache_limit_pool();
	fuw_setup_guard_fork();
	fuw_refresh();
	fuw_report_modules();
	errno = saved_errno;
}
